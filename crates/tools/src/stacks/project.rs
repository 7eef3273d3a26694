//! Works out a stack's files and name by Compose's rules, since asking Compose takes 80 ms a stack.

use std::collections::HashMap;

use quaymaster_model::docker::Listed;
use quaymaster_model::files::path;
use quaymaster_model::stacks::{
    DEFAULT_FILES, ENV_FILES_LABEL, FILES_LABEL, FOLDER_LABEL, OVERRIDE_FILES, Project, Survey,
};
use quaymaster_text::{compose, dotenv};

/// How a stack was last deployed.
#[derive(Clone)]
pub struct Trace {
    pub project: Project,
    /// Seconds since 1970.
    pub at: i64,
}

impl Trace {
    pub fn of(name: &str, container: &Listed) -> Option<Self> {
        let folder = container.label(FOLDER_LABEL).filter(|folder| folder.starts_with('/'))?;
        let paths = |label| -> Vec<String> {
            let names = container.label(label).unwrap_or_default().split(',').filter(|name| !name.is_empty());
            names.map(|name| path::normal(folder, name)).collect()
        };
        let project = Project {
            name: name.to_owned(),
            is_name_fixed: true,
            folder: folder.to_owned(),
            files: paths(FILES_LABEL),
            are_files_fixed: true,
            named_env_files: paths(ENV_FILES_LABEL),
        };
        Some(Self { project, at: container.created })
    }

    /// The project as it is now. A file list is kept, unless Compose's own choice is the same, or has changed since:
    /// an override file that was there and was left out is likely meant for another place.
    pub fn follow(&self, survey: &Survey) -> Option<Project> {
        let earlier = &self.project;
        let is_newer = |file: &String| survey.file(file).is_some_and(|file| file.modified > self.at);
        let is_gone = |file: &String| !survey.files.contains_key(file);
        let is_usual = |file: &String| {
            let mut names = DEFAULT_FILES.iter().chain(&OVERRIDE_FILES);
            names.any(|name| path::join(&earlier.folder, name) == *file)
        };
        let has_moved_on = |found: &Vec<String>| match variables(earlier, survey).contains_key("COMPOSE_FILE") {
            true => earlier.env_files().iter().any(is_newer),
            false if earlier.files.iter().all(is_usual) => {
                earlier.files.iter().any(is_gone)
                    || (found.starts_with(&earlier.files) && found.last().is_some_and(is_newer))
            }
            false => false,
        };
        let project = match usual_files(earlier, survey).filter(|found| *found == earlier.files || has_moved_on(found))
        {
            Some(files) => Project { files, are_files_fixed: false, ..earlier.clone() },
            None => Project { are_files_fixed: true, ..earlier.clone() },
        };
        let is_readable = !project.files.is_empty() && project.files.iter().all(|file| survey.file(file).is_some());
        is_readable.then_some(project)
    }
}

/// What `docker compose` would make of a folder, if it has a Compose file.
pub fn in_folder(folder: &str, survey: &Survey) -> Option<Project> {
    let project = new(folder);
    let project = Project { files: usual_files(&project, survey)?, ..project };
    Some(Project { name: own_name(&project, survey), ..project })
}

pub fn new(folder: &str) -> Project {
    Project {
        name: normal_name(path::name(folder)),
        is_name_fixed: false,
        folder: folder.to_owned(),
        files: vec![path::join(folder, DEFAULT_FILES[0])],
        are_files_fixed: false,
        named_env_files: Vec::new(),
    }
}

pub fn usual_files(project: &Project, survey: &Survey) -> Option<Vec<String>> {
    let variables = variables(project, survey);
    if let Some(list) = variables.get("COMPOSE_FILE").filter(|list| !list.is_empty()) {
        let separator = variables.get("COMPOSE_PATH_SEPARATOR").filter(|it| !it.is_empty()).map_or(":", String::as_str);
        return Some(list.split(separator).map(|file| path::normal(&project.folder, file)).collect());
    }
    let first = |names: [&str; 4]| {
        names.into_iter().map(|name| path::join(&project.folder, name)).find(|file| survey.files.contains_key(file))
    };
    Some([first(DEFAULT_FILES)?].into_iter().chain(first(OVERRIDE_FILES)).collect())
}

/// The name that the files give, whatever the stack's containers are called.
pub fn own_name(project: &Project, survey: &Survey) -> String {
    let variables = variables(project, survey);
    let in_files = || {
        let mut texts = project.files.iter().rev().filter_map(|file| text(survey, file));
        let template = texts.find_map(|text| text.contains("name").then(|| compose::outline(&text).ok()?.name)?)?;
        dotenv::expand(&template, &|name| variables.get(name).cloned()).ok()
    };
    let named = variables.get("COMPOSE_PROJECT_NAME").cloned().filter(|name| !name.is_empty()).or_else(in_files);
    named
        .map(|name| normal_name(&name))
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| normal_name(path::name(&project.folder)))
}

pub fn variables(project: &Project, survey: &Survey) -> HashMap<String, String> {
    let mut variables: HashMap<String, String> = HashMap::new();
    for text in project.env_files().iter().filter_map(|file| text(survey, file)) {
        let entries = dotenv::parse(&text, &|_| None).unwrap_or_default();
        variables.extend(entries.into_iter().filter_map(|entry| Some((entry.key, entry.value?))));
    }
    variables
}

pub fn text(survey: &Survey, file: &str) -> Option<String> {
    survey.file(file).map(|file| String::from_utf8_lossy(&file.bytes).into_owned())
}

pub fn normal_name(name: &str) -> String {
    let kept: String = name.to_lowercase().chars().filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c)).collect();
    kept.trim_start_matches(['_', '-']).to_owned()
}
