//! Walks lists, pipelines and compound commands, and writes them again.

use brush_parser::ast::{self, AndOr, Command, CompoundCommand, CompoundList, SeparatorOperator};

use super::argument::Shape;
use super::files::{Exposure, Flow, Read};
use super::{Proof, parse, word};

const DEEPEST: usize = 12;
/// In bytes of words, with a charge for each. Unrolled loops and nested quoting multiply them.
const MOST_WORK: usize = 400_000;
const WORK_PER_WORD: usize = 40;

#[derive(Default)]
pub(super) struct Proven {
    pub script: String,
    pub output: Flow,
}

pub(super) struct Prover<'a> {
    pub protected_names: &'a [&'a str],
    /// With rules, the command runs as it is written, so a proof may not rely on rewriting it.
    pub rules: Option<&'a [String]>,
    pub reads: Vec<Read>,
    /// The `cd` commands that lead to the current folder, or `None` if that depends on the run.
    pub folder: Option<Vec<String>>,
    /// The `docker exec` command that the current command runs in.
    pub container: Option<String>,
    /// The variables of the `for` loops that are being unrolled.
    pub bindings: Vec<(String, String)>,
    /// The most that any command prints.
    pub exposure: Exposure,
    depth: usize,
    work: usize,
}

impl<'a> Prover<'a> {
    pub fn new(protected_names: &'a [&'a str], rules: Option<&'a [String]>) -> Self {
        Prover {
            protected_names,
            rules,
            reads: Vec::new(),
            folder: Some(Vec::new()),
            container: None,
            bindings: Vec::new(),
            exposure: Exposure::None,
            depth: 0,
            work: 0,
        }
    }

    pub fn runs_as_written(&self) -> bool {
        self.rules.is_some()
    }

    pub fn spend(&mut self, bytes: usize) -> Proof<()> {
        self.work += bytes + WORK_PER_WORD;
        if self.work > MOST_WORK { Err(parse::TOO_COMPLEX.into()) } else { Ok(()) }
    }

    pub fn nested<T>(&mut self, prove: impl FnOnce(&mut Self) -> Proof<T>) -> Proof<T> {
        if self.depth == DEEPEST {
            return Err(parse::TOO_COMPLEX.into());
        }
        self.depth += 1;
        let proven = prove(self);
        self.depth -= 1;
        proven
    }

    pub fn in_subshell<T>(&mut self, prove: impl FnOnce(&mut Self) -> Proof<T>) -> Proof<T> {
        let folder = self.folder.clone();
        let proven = self.nested(prove);
        self.folder = folder;
        proven
    }

    pub fn text(&mut self, text: &str, input: Flow) -> Proof<Proven> {
        // Shells differ on where these end a command.
        if self.runs_as_written() && ["&>", "|&", "$'", "\\\n#"].iter().any(|bashism| text.contains(bashism)) {
            return Err("it uses syntax that only bash has".into());
        }
        self.spend(text.len())?;
        let items = parse::program(text)?.complete_commands.into_iter().flat_map(|list| list.0).collect();
        self.list(&CompoundList(items), input)
    }

    fn list(&mut self, list: &CompoundList, input: Flow) -> Proof<Proven> {
        let mut whole = Proven::default();
        for ast::CompoundListItem(chain, separator) in &list.0 {
            if matches!(separator, SeparatorOperator::Async) {
                return Err("it starts a background process".into());
            }
            whole.append("; ", self.chain(chain, input)?);
        }
        if whole.script.is_empty() { Err("it is empty".into()) } else { Ok(whole) }
    }

    /// A `cd` after `&&` holds until the next `||` or the end of the chain.
    fn chain(&mut self, chain: &ast::AndOrList, input: Flow) -> Proof<Proven> {
        let mut whole = self.pipeline(&chain.first, input)?;
        let certain = self.folder.clone();
        for link in &chain.additional {
            match link {
                AndOr::And(next) => whole.append(" && ", self.pipeline(next, input)?),
                AndOr::Or(next) => {
                    self.forget_folder_unless(&certain);
                    whole.append(" || ", self.pipeline(next, input)?);
                    self.forget_folder_unless(&certain);
                }
            }
        }
        self.forget_folder_unless(&certain);
        Ok(whole)
    }

    fn forget_folder_unless(&mut self, unchanged: &Option<Vec<String>>) {
        if self.folder != *unchanged {
            self.folder = None;
        }
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, input: Flow) -> Proof<Proven> {
        let mut whole = match pipeline.seq.as_slice() {
            _ if pipeline.timed.is_some() => return Err("it uses `time`, which not every shell has".into()),
            [] => return Err(parse::NOT_PARSED.into()),
            [only] => self.command(only, input)?,
            stages => {
                let mut whole = Proven { script: String::new(), output: input };
                let mut bypassing = Flow::default();
                for stage in stages {
                    let proven = self.in_subshell(|prover| prover.command(stage, whole.output))?;
                    let output = proven.output;
                    // What goes to standard error passes the later stages by, and an outer pipe may take it.
                    if proven.script.contains(">&2") {
                        bypassing = bypassing.join(output);
                    }
                    whole.append(" | ", proven);
                    whole.output = output;
                }
                Proven { output: whole.output.join(bypassing), ..whole }
            }
        };
        if pipeline.bang {
            whole.script.insert_str(0, "! ");
        }
        Ok(whole)
    }

    fn command(&mut self, command: &Command, mut input: Flow) -> Proof<Proven> {
        match command {
            Command::Simple(simple) => self.simple(simple, input),
            Command::Compound(compound, redirections) => {
                let mut suffix = String::new();
                for redirection in redirections.iter().flat_map(|list| &list.0) {
                    suffix += &self.redirection(redirection, &mut input)?;
                }
                let folder = self.folder.clone();
                let mut proven = self.nested(|prover| prover.compound(compound, input))?;
                if !suffix.is_empty() {
                    // A redirection that fails skips the body.
                    self.forget_folder_unless(&folder);
                }
                proven.script += &suffix;
                Ok(proven)
            }
            Command::Function(_) => Err("it defines a function".into()),
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, input: Flow) -> Proof<Proven> {
        match compound {
            CompoundCommand::BraceGroup(group) => Ok(self.list(&group.list, input)?.between("{ ", "; }")),
            CompoundCommand::Subshell(subshell) => {
                Ok(self.in_subshell(|prover| prover.list(&subshell.list, input))?.between("( ", " )"))
            }
            CompoundCommand::ExtendedTest(_) => Err("it uses `[[`, which only bash has".into()),
            CompoundCommand::IfClause(clause) => self.branches(clause, input),
            CompoundCommand::ForClause(clause) if !self.runs_as_written() => self.unroll(clause, input),
            CompoundCommand::WhileClause(clause) => self.repeat("while ", clause, input),
            CompoundCommand::UntilClause(clause) => self.repeat("until ", clause, input),
            _ => Err("it uses a shell construct that is not judged".into()),
        }
    }

    fn branches(&mut self, clause: &ast::IfClauseCommand, input: Flow) -> Proof<Proven> {
        let mut whole = self.list(&clause.condition, input)?;
        let certain = self.folder.clone();
        let mut lists = vec![("; then ", &clause.then)];
        for branch in clause.elses.iter().flatten() {
            match &branch.condition {
                Some(condition) => lists.extend([("; elif ", condition), ("; then ", &branch.body)]),
                None => lists.push(("; else ", &branch.body)),
            }
        }
        for (keyword, list) in lists {
            whole.append(keyword, self.list(list, input)?);
            self.forget_folder_unless(&certain);
        }
        Ok(whole.between("if ", "; fi"))
    }

    fn repeat(&mut self, keyword: &str, clause: &ast::WhileOrUntilClauseCommand, input: Flow) -> Proof<Proven> {
        let folder = self.folder.clone();
        let mut whole = self.list(&clause.0, input)?;
        whole.append("; do ", self.list(&clause.1.list, input)?);
        if self.folder != folder {
            return Err("it changes folder in a loop".into());
        }
        Ok(whole.between(keyword, "; done"))
    }

    /// Each round is proven with its own value, and the script sets no variable.
    fn unroll(&mut self, clause: &ast::ForClauseCommand, mut input: Flow) -> Proof<Proven> {
        let mut whole = Proven::default();
        for written in clause.values.iter().flatten() {
            let value = self.argument(&written.value, &mut input)?;
            let is_one_word = !value.text.is_empty() && !value.text.contains([' ', '\t', '\n', '*', '?', '[']);
            if value.shape != Shape::Literal || !is_one_word || !word::is_name(&clause.variable_name) {
                return Err("it loops over values that are not known before it runs".into());
            }
            self.bindings.push((clause.variable_name.clone(), value.text));
            whole.append("; ", self.list(&clause.body.list, input)?);
            self.bindings.pop();
        }
        if whole.script.is_empty() { Err("it loops over nothing".into()) } else { Ok(whole.between("{ ", "; }")) }
    }
}

impl Proven {
    fn append(&mut self, separator: &str, next: Proven) {
        if !self.script.is_empty() {
            self.script.push_str(separator);
        }
        self.script.push_str(&next.script);
        self.output = self.output.join(next.output);
    }

    pub fn between(self, before: &str, after: &str) -> Proven {
        Proven { script: [before, &self.script, after].concat(), output: self.output }
    }
}
