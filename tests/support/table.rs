//! Reads the first table of a reply.

use super::Reply;

impl Reply {
    /// Empty if the table has no such column, as when it would say nothing.
    pub fn column(&self, heading: &str) -> Vec<&str> {
        let lines = self.text.lines().skip_while(|line| !line.ends_with("):")).skip(1);
        let mut rows = lines.take_while(|line| line.contains('\t')).map(|line| line.split('\t'));
        let position = rows.next().and_then(|mut header| header.position(|name| name == heading));
        rows.filter_map(|mut row| row.nth(position?)).collect()
    }

    /// In the row of this name, or `-`.
    #[track_caller]
    pub fn cell(&self, name: &str, heading: &str) -> &str {
        let row = self.column("name").iter().position(|&own| own == name);
        let row = row.unwrap_or_else(|| panic!("no row {name} in:\n{}", self.text));
        self.column(heading).get(row).unwrap_or(&"-")
    }
}
