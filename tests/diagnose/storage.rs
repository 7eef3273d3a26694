use super::{finds, running};
use crate::support::site::{IDLER, Site};
use crate::support::*;

crate::on_both_sites!(mounts_that_are_empty_locked_or_full_are_found, a_log_that_grows_without_a_limit_is_found);

fn mounts_that_are_empty_locked_or_full_are_found(site: &Site) {
    let services = [
        ("conf", format!("{IDLER}, volumes: ['./app.conf:/etc/app.conf']")),
        ("locked", format!("{}, user: nobody, volumes: ['data:/data']", running("touch /data/x 2>/dev/null"))),
        (
            "full",
            format!(
                "{}, volumes: ['small:/small']",
                running("mkdir /small/cache; cat /dev/zero >/small/cache/blob; sleep 900")
            ),
        ),
        (
            "inodes",
            format!("{}, tmpfs: ['/t:nr_inodes=50']", running("mkdir /t/mail; cd /t/mail; touch $(seq 99); sleep 900")),
        ),
        ("fine", format!("{IDLER}, volumes: ['./uploads:/uploads']")),
    ];
    site.stage(&services, "volumes: {data: {}, small: {driver_opts: {type: tmpfs, device: tmpfs, o: size=2m}}}");
    let mut server = site.serve();
    let mut finds = |service, cause| finds(&mut server, &site.container(service), cause);
    finds("conf", "empty_bind_source").has(&format!("{} is an empty folder", site.path("app.conf")));
    finds("locked", "unwritable_volume").has("user 65534 cannot write in /data").has("belongs to 0:0 with mode 0755");
    finds("full", "disk_full").has("100% of its space").has("cache/blob holds 2MiB");
    finds("inodes", "inodes_full").has("/t/mail holds 48");
    server.call("diagnose", json!({"name": site.container("fine")})).ok().has("healthy: ");
}

fn a_log_that_grows_without_a_limit_is_found(site: &Site) {
    let loud = running("yes $(seq -s. 3000) | head -n 500; sleep 900");
    site.stage(&[("loud", loud.clone()), ("capped", format!("{loud}, logging: {{options: {{max-size: 50m}}}}"))], "");
    site.finds("unbounded_logs").has(&format!("{} has ", site.container("loud"))).lacks("capped").has("max-size");
}
