# shellcheck shell=bash
# The local engine, the registry, and the images of both engines.

IMAGE_PATH='ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'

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

# registry_answers ADDRESS
registry_answers() {
    inside curl --disable --silent --fail --max-time 20 --noproxy '*' "http://$1:5000/v2/"
}

registry_ready() { registry_answers 127.0.0.1 && registry_answers "$QM_LAB_MODERN"; }

# serve_registry PART ADDRESS [PREFIX...]: every part serves the same store.
serve_registry() {
    spawn "$1" "${@:3}" env REGISTRY_HTTP_ADDR="$2:5000" \
        REGISTRY_STORAGE_FILESYSTEM_ROOTDIRECTORY="$QM_LAB/registry" \
        docker-registry serve "$REPO/lab/config/registry.yml"
}

start_registry() {
    serve_registry registry 127.0.0.1
    await registry registry_answers 127.0.0.1
}

# An engine speaks plain HTTP to its own loopback only, so `modern` needs a server there.
start_modern_registry() {
    serve_registry modern-registry 0.0.0.0 nsenter --net=/run/netns/modern
    await modern-registry registry_answers "$QM_LAB_MODERN"
}

# import_image ENGINE NAME DOCKERFILE_LINE...
import_image() {
    local built line changes=()
    built=$(cached "image-$2")
    for line in "${@:3}"; do changes+=(--change "$line"); done
    on_engine "$1" import "${changes[@]}" "$built/rootfs.tar" "lab/$2" >/dev/null
}

import_images() {
    import_image "$1" busybox "$IMAGE_PATH" 'CMD ["sh"]'
    import_image "$1" debian "$IMAGE_PATH" 'CMD ["bash"]'
    import_image "$1" noshell 'CMD ["/sleeper"]'
}
