//! Saving `movie.smk`, alone or among the files that were extracted beside it.

use super::{MovieView, WHOLE};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::store::Spool;
use crate::tree::verify::Outcome;
use crate::tree::view::{Edit, Plan};

impl MovieView {
    pub(super) fn plan_edits(&self, edits: &[Edit], original: Option<&Blob>) -> Plan {
        let (whole, parts): (Vec<&Edit>, Vec<&Edit>) =
            edits.iter().partition(|edit| edit.path == WHOLE);
        let plan = self.plan_parts(&parts, original);
        let Some(whole) = whole.first() else { return plan };
        let mut failed = Plan::default();
        failed
            .attempt(WHOLE, false, |_| self.choose(&whole.file, &parts, plan, original))
            .unwrap_or(failed)
    }

    /// An extracted folder holds the movie twice, and after one import one of the two is out of
    /// date. This finds which is the edit, so that importing again does not undo it.
    fn choose(
        &self,
        whole: &Blob,
        parts: &[&Edit],
        of_parts: Plan,
        original: Option<&Blob>,
    ) -> Result<Plan> {
        let is_original = original.map_or(Ok(false), |original| whole.same_as(original))?;
        if whole.same_as(&self.movie.file)? {
            let original = original
                .filter(|_| !is_original && !of_parts.is_idle())
                .and_then(|file| self.view_of(file).ok());
            if !original.is_some_and(|original| original.plan_parts(parts, None).is_idle()) {
                return Ok(of_parts);
            }
            let warning = "the files beside it are all the original movie's, and were passed over; `relicfs revert` goes back to that";
            return Ok(Plan { warnings: vec![(WHOLE.into(), warning.into())], ..Plan::default() });
        }
        if is_original && !parts.is_empty() {
            return Ok(of_parts);
        }
        if !of_parts.is_idle() {
            return Err(Error::invalid(
                "it differs from the movie, and so do files beside it; remove either it or them",
            ));
        }
        let new = self.view_of(whole).map_err(Error::in_saved_file)?;
        if !parts.is_empty()
            && new.movie.frames() == self.movie.frames()
            && new.becomes(parts, &self.movie.file)?
        {
            return Ok(of_parts);
        }
        new.plan_as_replacement()
    }

    fn view_of(&self, file: &Blob) -> Result<Self> {
        Self::new(file.clone(), self.setting.clone())
    }

    /// Whether saving `parts` into this movie gives exactly `file`.
    fn becomes(&self, parts: &[&Edit], file: &Blob) -> Result<bool> {
        let Some(writer) = self.plan_parts(parts, None).writer else { return Ok(false) };
        Spool::on(&self.setting.shared.shelf).capture(|out| writer(out))?.same_as(file)
    }

    /// Decodes all of it first. Flawed sound, which real movies have, is only a warning.
    fn plan_as_replacement(&self) -> Result<Plan> {
        let mut plan = Plan::copying(vec![WHOLE.into()], self.movie.file.clone());
        for verdict in self.verify_pieces() {
            let Outcome::Damaged(cause) = verdict.outcome else { continue };
            let name = verdict.path.file_name().unwrap_or_default().to_string_lossy();
            if !name.ends_with(".wav") || self.setting.shared.options.strict {
                return Err(Error::invalid(format_args!(
                    "the saved movie is damaged: {name}: {cause}"
                )));
            }
            plan.warnings.push((WHOLE.into(), cause));
        }
        Ok(plan)
    }
}
