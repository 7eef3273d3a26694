use super::Rig;
use crate::on_engines;
use crate::support::lab::IDLE;
use crate::support::*;

on_engines!(a_network_is_made_joined_left_and_removed + podman);

fn a_network_is_made_joined_left_and_removed(rig: &mut Rig) {
    let (network, subnet) = (rig.name("network"), format!("10.78.{}", std::process::id() % 250));
    let (name, address) = (rig.start(&["lab/busybox", "sh", "-c", IDLE]), format!("{subnet}.7"));
    rig.change("create_network", json!({"name": network, "subnet": format!("{subnet}.0/24")})).succeeded();
    rig.change("create_network", json!({"name": network})).fails("conflict");
    rig.change("connect_network", json!({"name": name, "network": network, "ip": address, "aliases": ["db"]}))
        .succeeded();
    assert!(rig.exec(&name, "ip address").contains(&address));
    assert_eq!(rig.read("inspect_network", json!({"name": network})).ok().cell(&name, "ip"), address);
    rig.change("remove_network", json!({"name": network})).fails("conflict").has(&name);

    let left = rig.change("disconnect_network", json!({"name": name, "network": network})).succeeded();
    assert!(!rig.exec(&name, "ip address").contains(&address));
    let removed = rig.change("remove_network", json!({"name": network})).succeeded();
    assert!(!rig.has("network", &network));
    rig.undo(&removed).succeeded();
    rig.undo(&left).succeeded();
    assert!(
        rig.inspect("container", &name)["NetworkSettings"]["Networks"][&network]["Aliases"].to_string().contains("db")
    );
    rig.change("remove_network", json!({"name": "bridge"})).fails("conflict");
}
