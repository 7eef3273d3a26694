use super::*;

#[test]
fn settings_and_references() {
    assert_table(
        r#"PASSWORD_FILE=/run/secrets/db
        MAX_TOKENS=4096
        AUTH_ENABLED=true
        user: www-data
        DB_PASSWORD=
        DB_PASSWORD=""
        DB_PASSWORD=''
        DB_PASSWORD= OTHER=1
        DB_PASSWORD=${DB_PASSWORD}
        DB_PASSWORD=$DB_PASSWORD
        DB_PASSWORD=$(cat /run/secrets/db)
        DB_PASSWORD: ${DB_PASSWORD:?set it first}
        password: "{{ vault_password }}"
        password: !secret db_password
        password: <your password>
        password: ********
        API_TOKEN=<a long random text>
        MYSQL_ALLOW_EMPTY_PASSWORD=yes
        POSTGRES_HOST_AUTH_METHOD=scram-sha-256
        PASSWORD_MIN_LENGTH=12
        TOKEN_TTL=15m
        TOKEN_URL=https://a/oauth2/token
        SSL_KEY=/certs/site.key
        PWD=/srv
        OLDPWD=/Users/Me
        PasswordAuthentication no
        GPG_KEY=7169605F62C751356D054A26A821E680E5FA6305
        SSH_PUBLIC_KEY=ssh-ed25519 AAAAC3NzaC1lZDI1NTE5
        public key: q7Lm2Xv9Rb4Tz8Wd+/=
        CLIENT_ID=q7Lm2Xv9Rb4Tz8Wd
        primary_key: id
        tokenizer: gpt2-large
        bypass=cache01
        proxy_pass http://app:8080;
        fastcgi_pass php:9000;
        secrets:⏎  db_password:⏎    file: ./db.txt
        secretName: db-2024
        passwd: files
        passwd:         files systemd
        image: ghcr.io/a/auth:v1.2.3
        image: vault-token:1.2
        traefik.http.routers.auth.middlewares=chain2@file
        key=3f2a9c0d1e4b5a6978c0d1e2f3a4b5c6
        http://auth:9091/api?rd=a@b.c
        postgres://app:${DB_PASSWORD}@db/x
        ssh://git@host:22/a.git
        docker://alpine:3.19@sha256:abc
        npm_config_cache_folder_for_all_the_builds=1
        mysql -u root -p shop
        mysql -p"$MYSQL_PASSWORD" shop
        docker run --name mysql -p 3306:3306 mysql
        docker run --name mongo -p 27017:27017 mongo
        docker login --password-stdin registry
        pg_dump --no-password shop"#,
    );
}

#[test]
fn prose() {
    assert_table(
        r#"FATAL: password authentication failed for user "x"
        invalid token: expired
        Failed password for root from 10.0.0.1 port 22 ssh2
        Access denied for user 'a'@'b' (using password: YES)
        cat: /etc/passwd: No such file or directory
        root:x:0:0:root:/root:/bin/bash
        passwd: password updated successfully
        Enter password:
        password: The password to use.
        token expired
        --- PASS: TestLogin2 (0.00s)
        use --token to sign in
        --password string   The password
        --password PASSWORD
        Unexpected token '<' in JSON
        error reading secret db-2024: not found
        authorization: denied for this user
        Bearer authentication is required
        duplicate key value violates unique constraint "users_pkey""#,
    );
}

#[test]
fn source_code() {
    assert_table(
        r#"password = os.environ["X"]
        token = get_token()
        password: str
        password: Optional[str] = None
        self.password = password
        def login(user: str, password: str) -> Token:
        connect(user=user, password=password)
        connect(password=args.password, a=1)
        SECRET_KEY = os.getenv("SECRET_KEY")
        const token = await fetchToken(user);
        const apiKey = process.env.API_KEY;
        password: req.body.password,
        password: hashed,
        signing_key: &[u8],
        "page_token": 5,
        SECRET_KEY: Optional[str] = None
        pub password: Option<String>,
        let secret = Secret::new(value);
        token := r.Header.Get("X")
        if password == "" {
        input("Password: ")
        print("token: " + token + "!")
        log.Printf("token=%s", token)
        f"password={password}"
        $password = $_POST['password'];
        'password' => env('DB_PASSWORD'),
        fields = ("password", "email")
        <input type="password" name="password">
        if pem.startswith("-----BEGIN PRIVATE KEY-----"):⏎    return load(pem)"#,
    );
}
