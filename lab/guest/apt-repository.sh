# shellcheck shell=bash
# A repository on disk as apt's only source, so that package tests need no network.

# publish_hello VERSION: builds the package in the current folder and adds it to the index.
publish_hello() {
    local version=$1 file=lab-hello_$1_all.deb
    mkdir -p build/{DEBIAN,usr/bin}
    printf '#!/bin/sh\necho "lab-hello %s"\n' "$version" >build/usr/bin/lab-hello
    chmod 755 build/usr/bin/lab-hello
    cat >build/DEBIAN/control <<END
Package: lab-hello
Version: $version
Architecture: all
Maintainer: Quaymaster lab <lab@example.invalid>
Description: prints a greeting with its version
END
    dpkg-deb --build build "$file"
    cat build/DEBIAN/control - >>Packages <<END
Filename: ./$file
Size: $(stat --format=%s "$file")
SHA256: $(sha256sum "$file" | cut -d' ' -f1)

END
    rm -r build
}

set_up_apt_repository() (
    mkdir -p /srv/apt
    cd /srv/apt || exit
    publish_hello 1.0
    publish_hello 2.0
    cat >Release <<END
Suite: lab
Date: $(date --utc --rfc-email)
SHA256:
 $(sha256sum Packages | cut -d' ' -f1) $(stat --format=%s Packages) Packages
END
    rm -f /etc/apt/sources.list.d/*
    echo 'deb [trusted=yes] file:/srv/apt ./' >/etc/apt/sources.list
    apt-get update -qq
)
