use super::*;

fn dangers(command: &str) -> Vec<Danger> {
    match judge(command, PROTECTED) {
        Verdict::Destructive(dangers) => dangers,
        other => panic!("{command}: {other:?}"),
    }
}

#[test]
fn dangers_are_found_wherever_they_are() {
    for (command, what) in [
        ("rm -rf /srv/data 2>/dev/null", "deletes /srv/data"),
        ("sudo -u app A=b /bin/rm -- -a", "deletes -a"),
        ("if true; then sh -ec 'cd a && rm b'; fi", "deletes b"),
        ("echo \"$(rm a)\" 'open", "deletes a"),
        ("echo ${a:-$(rm a)}", "deletes a"),
        ("bash <<E\nrm a\nE", "deletes a"),
        ("echo 'rm a' | sudo sh", "deletes a"),
        ("ls | xargs -n 1 rm", "deletes what it is given"),
        ("find /a -name b -exec rm {} +", "deletes what it finds"),
        ("find /a -delete", "deletes what it finds in /a"),
        ("find -name a -delete", "deletes what it finds in ."),
        ("docker exec -u root db shred -n 3 a", "shreds a"),
        ("truncate -s 0 a", "truncates a"),
        ("dd if=a of=b", "overwrites b"),
        ("mkfs.ext4 /dev/demo", "formats /dev/demo"),
        ("zfs destroy -r tank/a", "destroys tank/a"),
        ("rsync -a --delete-after a b", "deletes files while it syncs"),
        ("git -C a reset --hard", "discards uncommitted changes"),
        ("git clean -fdx", "deletes untracked files"),
        ("docker image prune -af", "removes unused images"),
        ("docker run --name a --privileged demo", "runs a privileged container, which controls the host"),
        ("docker run -itv /:/host demo", "mounts the host's whole file system"),
        (
            "podman run --mount type=bind,src=/run/docker.sock,dst=/a demo",
            "gives a container the Docker socket, which controls the host",
        ),
        ("docker run --rm -v a:/a demo rm -r /a/b", "deletes /a/b"),
        ("shutdown -r now", "reboots the host"),
        ("systemctl --force poweroff", "powers the host off"),
        ("docker compose exec db psql -c 'drop  table a'", "drops a table"),
        ("echo 'TRUNCATE a' | mysql", "empties a table"),
        ("dropdb -U app shop", "drops the database shop"),
        ("redis-cli flushall", "deletes every key"),
    ] {
        let found: Vec<_> = dangers(command).into_iter().map(|danger| danger.what).collect();
        assert_eq!(found, [what], "{command}");
    }
}

#[test]
fn what_is_removed_is_named_where_it_is_known() {
    use Kind::*;
    for (command, removed) in [
        ("docker container rm -f a b", &[(Container, Some("a")), (Container, Some("b"))][..]),
        ("docker rm $(docker ps -aq)", &[(Container, None)]),
        ("docker volume ls -q | xargs -I % docker volume rm %", &[(Volume, None)]),
        ("docker -H demo volume rm a", &[(Volume, Some("a"))]),
        ("docker system prune --volumes", &[(Container, None), (Volume, None)]),
        ("docker compose -p shop down -v", &[(Stack, Some("shop")), (Volume, None)]),
        ("docker-compose rm -f", &[(Stack, None), (Container, None)]),
        ("rm a* 'b*'", &[(Path, None), (Path, Some("b*"))]),
    ] {
        let found: Vec<_> = dangers(command).into_iter().flat_map(|danger| danger.removes).collect();
        let found: Vec<_> = found.iter().map(|removed| (removed.kind, removed.name.as_deref())).collect();
        assert_eq!(found, removed, "{command}");
    }
}
