//! State that an earlier release stored must open whole.

use crate::support::stand_in::StandIn;
use crate::support::*;

#[test]
fn the_first_format_keeps_its_operation_its_undo_and_its_activity() {
    let engine = StandIn::with_app(|path| {
        let stopped = json!({"Id": path.split('/').nth(2), "Name": "/fixture", "State": {"Status": "exited"}});
        (path.matches('/').count() == 3).then_some(stand_in::Response::Json(stopped))
    });
    let user = engine.user();
    user.write(".local/state/quaymaster/state.db", "");
    let dump = include_str!("version-1.sql").replace("unix:///var/run/docker.sock", &engine.address());
    user.database().execute_batch(&dump).unwrap();
    // Or it would be let go for its age.
    user.database()
        .execute_batch(
            "UPDATE operations SET ended = unixepoch() * 1000; UPDATE activity SET time = unixepoch() * 1000",
        )
        .unwrap();

    let id = "id=op_5kr1857wfc";
    user.run(&["call", "get_operation", id]).succeeded().has("fixture is exited (code 0)");
    user.run(&["activity"]).has("Stop container fixture").has("the nightly backup");
    user.run(&["call", "undo_operation", id]).previews().has("POST /containers/aac9e1151498/start");
    let checks: i64 = user.database().query_row("SELECT count(*) FROM image_checks", [], |row| row.get(0)).unwrap();
    assert_eq!(checks, 0);
}
