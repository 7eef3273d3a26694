//! The tools of mcp-dockhand: a table in `table/`, served by `call`, with code for the few that need more.

mod call;
mod changes;
mod containers;
mod contents;
mod masks;
mod raw;
mod reads;
mod settings;
mod show;
mod stacks;
pub mod standing;
mod table;
mod variables;

use quaymaster_model::Definition;

use crate::prelude::*;

pub fn tools(stands_in: bool) -> Vec<Definition> {
    let define = |row: &'static table::Row| {
        let name = if stands_in { row.name } else { format!("dockhand_{}", row.name).leak() };
        let route = format!("{} {}", row.verb, row.template);
        let mut tool = Definition::of_route(
            name,
            row.effect(),
            route,
            move || row.schema(),
            move |given, cx| Box::pin(call::serve(row, given, cx)),
        );
        if stands_in && row.is_common {
            tool.toolsets = &[Toolset::Core, Toolset::Dockhand];
        }
        tool
    };
    table::rows()
        .iter()
        .map(define)
        .chain([Definition::of::<raw::DockhandGet>(), Definition::of::<raw::DockhandRequest>()])
        .collect()
}
