//! git, whose repository settings can name programs to run, and whose history holds files.

use super::Call;
use crate::quote;
use crate::shell::argument::Argument;
use crate::shell::files::{Access, guarded_folders};
use crate::shell::prove::Prover;
use crate::shell::table::Mark;
use crate::shell::{Proof, not_known};

/// No fetch of missing objects, no lock, and no pager, monitor or signature checker.
const ENVIRONMENT: &str = "env GIT_ALLOW_PROTOCOL=none GIT_OPTIONAL_LOCKS=0";
const SETTINGS: &str = "--no-pager -c core.fsmonitor=false -c log.showSignature=false -c gpg.program=false \
    -c gpg.openpgp.program=false -c gpg.x509.program=false -c gpg.ssh.program=false -c diff.submodule=short \
    -c log.diffMerges=separate";
const NO_DRIVERS: &str = "--no-ext-diff --no-textconv";

impl Prover<'_> {
    pub(super) fn git(&mut self, call: &Call, mut operands: Vec<String>) -> Proof<Vec<String>> {
        if self.runs_as_written() {
            return Err(not_known(&call.title));
        }
        let (id, parsed) = (call.entry.id, &call.parsed);
        let revisions = &parsed.operands[..parsed.separator.unwrap_or(parsed.operands.len())];
        if matches!(id, "git.branch" | "git.tag") && !operands.is_empty() && !parsed.has_any(LISTING_FLAGS) {
            return Err(not_known(&call.title));
        }
        let compares_commits = matches!(revisions, [range] if is_range(&range.text));
        if id == "git.diff" && !compares_commits && !parsed.has_any("--cached|--staged") {
            return Err("comparing the working tree can run filters that the repository names".into());
        }
        let has_diffs = matches!(id, "git.log" | "git.show" | "git.diff");
        let shows_content = has_diffs && (id != "git.log" || call.has(Mark::Secrets));
        if shows_content {
            self.read_repository(call)?;
            for (operand, word) in revisions.iter().zip(&mut operands).filter(|_| id == "git.show") {
                // A bare hash could be that of a protected file.
                if operand.text.len() >= 4 && operand.text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                    *word = quote::word(&format!("{}^{{commit}}", operand.text)).into();
                }
            }
        }
        let mut words = vec![ENVIRONMENT.into(), call.words[0].clone(), SETTINGS.into()];
        words.extend_from_slice(&call.words[1..]);
        words.extend(has_diffs.then(|| NO_DRIVERS.into()));
        let has_paths = parsed.operands.len() > revisions.len();
        if shows_content && id != "git.diff" && !has_paths {
            // Leaving files out must not leave commits out.
            words.extend((id == "git.show" || revisions.is_empty()).then(|| "--full-history --sparse".into()));
        }
        words.extend(parsed.in_order(operands));
        words.extend((compares_commits && id == "git.diff" && parsed.separator.is_none()).then(|| "--".into()));
        if shows_content {
            let exclusion = |name: &&str| quote::word(&format!(":(top,exclude,glob,icase)**/{name}")).into_owned();
            words.extend(self.protected_names.iter().map(exclusion));
            words.extend(
                guarded_folders(self.protected_names).iter().map(|folder| exclusion(&format!("{folder}/**").as_str())),
            );
        }
        Ok(words)
    }

    fn read_repository(&mut self, call: &Call) -> Proof<()> {
        let mut folders = call.outer.iter().flat_map(|level| level.values(Mark::Value));
        let here = Argument::new(".");
        let folder = folders.next().unwrap_or(&here);
        let peels = call.parsed.operands.iter().any(|operand| operand.text.contains("^{"));
        if folders.next().is_some() || peels || call.parsed.has_any("--follow") {
            return Err(not_known(&call.title));
        }
        self.read(folder, Access::Tree)?;
        for operand in &call.parsed.operands {
            // `REVISION:PATH` prints a file.
            self.check_name(&Argument::new(operand.text.rsplit(':').next().unwrap_or_default()))?;
        }
        Ok(())
    }
}

const LISTING_FLAGS: &str = "-l|--list|--contains|--no-contains|--merged|--no-merged|--points-at";

fn is_range(text: &str) -> bool {
    text.contains("..") && !text.contains("../") && !text.contains("/..") && text != ".." && !text.contains(':')
}
