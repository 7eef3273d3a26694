use super::*;
use crate::mask::{Masker, Secret, TagKey};

pub(super) fn masker() -> Masker {
    Masker::new(&TagKey::new([7; 32]), &[Secret::new("plum Otter;4471").unwrap()])
}

#[test]
fn a_mask_hides_the_secret_and_nothing_else() {
    for case in [
        "PASSWORD=«hunter22» rm -rf /srv",
        "PASSWORD=«hunter22» API_TOKEN=«k3j4h5g6f7» mysql -p«hunter23» shop",
        "PASSWORD=«hunter22»;reboot",
        "PASSWORD='«two words 9»' run",
        "PASSWORD=«hunter22» echo 'open",
        "sh -c 'PASSWORD=«hunter22» reboot now'",
        "docker run -e 'DB_PASSWORD=«a&b c9»' demo",
        "login '«plum Otter;4471»' now",
        "cat > a <<E\nDB_PASSWORD=«hunter22»\nE\nreboot",
    ] {
        let key = TagKey::new([7; 32]);
        let pieces = case.split(['«', '»']).enumerate();
        let wanted: String =
            pieces.map(|(at, piece)| if at % 2 == 1 { key.tag(piece).to_string() } else { piece.into() }).collect();
        assert_eq!(masked(&case.replace(['«', '»'], ""), &masker()), wanted, "{case}");
    }
}

#[test]
fn a_command_cannot_pose_as_a_secret() {
    for command in [
        "PASSWORD=\"a1$(reboot)\" true",
        "PASSWORD=a1`reboot`",
        "echo 'PASSWORD=' ; reboot ; echo ''",
        "sh -c \"echo 'PASSWORD=' ; reboot ; echo ''\"",
        "password: a1 && reboot",
        "sh <<E\n: -----BEGIN PRIVATE KEY-----\nreboot\n: -----END PRIVATE KEY-----\nE",
        "echo -----BEGIN PRIVATE KEY-----\nreboot\necho -----END PRIVATE KEY-----",
    ] {
        assert!(masked(command, &masker()).contains("reboot"), "{command}");
    }
}
