# shellcheck shell=bash
# The local engine, the registry, and the images of both engines.

# engine_ready local|modern
engine_ready() {
    curl --disable --silent --fail --max-time 20 --noproxy '*' \
        --unix-socket "$QM_LAB/$1/docker.sock" http://localhost/_ping
}

start_local() {
    mkdir "$QM_LAB/local"
    spawn local dockerd --host "$DOCKER_HOST" --data-root "$QM_LAB/local/data" \
        --host tcp://127.0.0.1:2376 --tlsverify --tlscacert "$QM_LAB/tls/ca.pem" \
        --tlscert "$QM_LAB/tls/server-cert.pem" --tlskey "$QM_LAB/tls/server-key.pem" \
        --cgroup-parent "/$CGROUP/local" --exec-opt native.cgroupdriver=cgroupfs \
        --bip 172.17.0.1/16 --default-address-pool base=10.64.0.0/14,size=24
    await local engine_ready local
    import_images local
}

registry_ready() {
    inside curl --disable --silent --fail --max-time 20 --noproxy '*' http://127.0.0.1:5000/v2/
}

start_registry() {
    spawn registry env REGISTRY_STORAGE_FILESYSTEM_ROOTDIRECTORY="$QM_LAB/registry" \
        docker-registry serve "$REPO/lab/config/registry.yml"
    await registry registry_ready
}

# import_image ENGINE NAME DOCKERFILE_LINE...
import_image() {
    local built line changes=()
    built=$(cached "image-$2")
    for line in "${@:3}"; do changes+=(--change "$line"); done
    on_engine "$1" import "${changes[@]}" "$built/rootfs.tar" "lab/$2" >/dev/null
}

import_images() {
    local path='ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'
    import_image "$1" busybox "$path" 'CMD ["sh"]'
    import_image "$1" debian "$path" 'CMD ["bash"]'
    import_image "$1" noshell 'CMD ["/sleeper"]'
}
