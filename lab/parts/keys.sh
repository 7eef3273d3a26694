# shellcheck shell=bash
# Throwaway TLS and SSH keys, made anew for every lab.

# make_certificate KEY CERT NAME ARGS...
make_certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 \
        -keyout "$1" -out "$2" -subj "/CN=$3" "${@:4}" 2>>"$QM_LAB/logs/keys.log"
}

make_tls_keys() (
    mkdir "$QM_LAB/tls"
    cd "$QM_LAB/tls" || exit
    local leaf=(-CA ca.pem -CAkey ca-key.pem -addext basicConstraints=CA:FALSE)
    make_certificate ca-key.pem ca.pem lab-ca
    make_certificate key.pem cert.pem lab-client "${leaf[@]}" -addext extendedKeyUsage=clientAuth
    make_certificate server-key.pem server-cert.pem localhost "${leaf[@]}" \
        -addext extendedKeyUsage=serverAuth -addext subjectAltName=IP:127.0.0.1,DNS:localhost
)

make_ssh_keys() {
    mkdir "$QM_LAB/ssh"
    ssh-keygen -q -t ed25519 -N '' -C lab -f "$QM_LAB/ssh/id_ed25519"
    cat >"$QM_LAB/ssh/config" <<END
Host modern
    HostName $QM_LAB_MODERN
Host systemd
    HostName $QM_LAB_SYSTEMD
Host *
    User root
    IdentityFile $QM_LAB/ssh/id_ed25519
    IdentitiesOnly yes
    UserKnownHostsFile $QM_LAB/ssh/known_hosts
    StrictHostKeyChecking yes
END
}

# make_host_keys ROOT ADDRESS
make_host_keys() {
    local type key
    for type in ed25519 ecdsa; do
        key=$1/etc/ssh/ssh_host_${type}_key
        ssh-keygen -q -t "$type" -N '' -C lab -f "$key"
        echo "$2,[$2]:2222 $(<"$key.pub")" >>"$QM_LAB/ssh/known_hosts"
    done
}
