//! A stack's env files, read to be changed by key.

use quaymaster_text::dotenv::{EditError, EnvFile, Variables};

use super::edit::Edit;
use super::file::{Role, StackFile};
use super::find::Stack;
use crate::prelude::*;

pub struct StackVariables {
    files: Vec<StackFile>,
    pub variables: Variables,
}

impl StackVariables {
    pub async fn read(cx: &Context<'_>, stack: &Stack) -> Result<Self> {
        let files = read_all(cx, &stack.project()?.env_files(), Role::Env).await?;
        let parse = |file: &StackFile| EnvFile::read(file.content()).map_err(|why| unreadable(&file.named, &why));
        let mut parsed = files.iter().map(parse).collect::<Result<Vec<_>>>()?;
        let last = parsed.pop().ok_or_else(|| Error::internal("a stack has no env file"))?;
        Ok(Self { files, variables: Variables::new(parsed, last) })
    }

    pub fn write(self, edit: &mut Edit<'_>) {
        for (file, edited) in self.files.into_iter().zip(self.variables.files()) {
            edit.write(file, edited.bytes().to_vec());
        }
    }
}

/// Its variables and its Compose files. Also teaches the masker the host's secrets, since a diff will be shown.
pub async fn read_stack(cx: &Context<'_>, stack: &Stack) -> Result<(StackVariables, Vec<StackFile>)> {
    let compose = read_all(cx, &stack.project()?.files, Role::Compose);
    let (env, compose, ()) = tokio::join!(StackVariables::read(cx, stack), compose, cx.host()?.learn_secrets());
    Ok((env?, compose?))
}

async fn read_all(cx: &Context<'_>, paths: &[String], role: Role) -> Result<Vec<StackFile>> {
    futures_util::future::try_join_all(paths.iter().map(|path| StackFile::read(cx, path, role))).await
}

fn unreadable(path: &str, why: &EditError) -> Error {
    let next = match why {
        EditError::Syntax(_) => "Mend that line with update_stack_files.",
        _ => "Ask the user to save it as UTF-8, with LF or CRLF line ends.",
    };
    Error::new(Code::ComposeInvalid, format!("{path} cannot be read: {why}."), next)
}
