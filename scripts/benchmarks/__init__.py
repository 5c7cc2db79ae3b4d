"""Times relicfs beside the programs that people use today."""
