# shellcheck shell=bash
# What both hosts get on their first boot: a name, users and SSH settings.

set_up_host() {
    echo "$HOSTNAME" >/etc/hostname
    printf '127.0.0.1 localhost\n127.0.1.1 %s\n::1 localhost\n' "$HOSTNAME" >/etc/hosts
    # Nothing listens there, so a look-up fails at once.
    echo 'nameserver 127.0.0.1' >/etc/resolv.conf
    echo LANG=C.UTF-8 >/etc/default/locale
    rm -f /etc/machine-id
    systemd-machine-id-setup
    cp /opt/lab/sshd.conf /etc/ssh/sshd_config.d/lab.conf
    add_users
}

add_users() {
    useradd --create-home --shell /bin/bash --groups docker ops
    useradd --create-home --shell /bin/bash --groups sudo admin
    useradd --create-home --shell /bin/bash plain
    useradd --create-home --shell /usr/bin/tcsh --groups docker tcsh
    useradd --create-home --shell /usr/bin/fish --groups docker fish

    echo 'ops ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops
    chmod 440 /etc/sudoers.d/ops
    echo admin:lab-Heron-2291 | chpasswd

    # Both shells read these files even for `ssh host command`.
    echo 'echo "Welcome to the lab, from .tcshrc"' >~tcsh/.tcshrc
    mkdir -p ~fish/.config/fish
    echo 'echo "Welcome to the lab, from config.fish"' >~fish/.config/fish/config.fish

    local home
    for home in /root /home/*; do
        install -D --mode=600 /opt/lab/authorized_keys "$home/.ssh/authorized_keys"
        chmod 700 "$home/.ssh"
        chown -R "${home##*/}:" "$home"
    done
}
