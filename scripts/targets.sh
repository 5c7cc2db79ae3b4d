# shellcheck shell=bash
# Runs cargo for another system. Source it from the project's root, after packages.sh.

# conda-forge's compiler, its sources and its library for macOS must all have this one version.
CONDA_RUST_VERSION=1.96.0

# Succeeds if the usual compiler has a standard library for the target.
has_target() {
    [ -d "$(rustc --print target-libdir --target "$1")" ]
}

# Runs `cargo_for TARGET COMMAND ARGUMENTS...` with rustup's target if that is installed, and
# otherwise with a compiler from conda-forge, which it keeps in the target folder.
cargo_for() {
    local target=$1 command=$2
    shift 2
    if has_target "$target"; then
        cargo "$command" --locked --target "$target" "$@"
        return
    fi

    local folder toolchain
    folder=$(realpath -m "${CARGO_TARGET_DIR:-target}")
    toolchain=$folder/conda-rust-$CONDA_RUST_VERSION
    if [ ! -x "$toolchain/bin/cargo" ]; then
        if ! command -v micromamba > /dev/null; then
            echo "Rust's library for $target is missing; run \`rustup target add $target\`" >&2
            return 1
        fi
        echo "Installing Rust $CONDA_RUST_VERSION from conda-forge in $toolchain" >&2
        micromamba create --yes --quiet --prefix "$toolchain" --channel conda-forge \
            {rust,rust-src,rust-std-aarch64-apple-darwin}"=$CONDA_RUST_VERSION" >&2
    fi
    (
        PATH=$toolchain/bin:$PATH
        # conda-forge has no standard library for MinGW, so cargo builds one from the sources.
        if ! has_target "$target"; then
            export RUSTC_BOOTSTRAP=1
            set -- -Zbuild-std "$@"
        fi
        cargo "$command" --locked --target "$target" "$@"
    )
}
