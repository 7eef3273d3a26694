use super::*;

#[test]
fn variables_of_real_containers() {
    let names = "DB_PASSWORD DB_PASS MYSQL_PWD APP_KEY SECRET_KEY_BASE PLEX_CLAIM TS_AUTHKEY WEBPASSWORD PGPASSWORD
        SONARR_APIKEY RADARR__AUTH__APIKEY ADMIN_TOKEN JWT_SECRET MEILI_MASTER_KEY N8N_ENCRYPTION_KEY CF_DNS_API_TOKEN
        WIREGUARD_PRIVATE_KEY WIREGUARD_PRESHARED_KEY BORG_PASSPHRASE AWS_SECRET_ACCESS_KEY REDISCLI_AUTH SSHPASS
        FTLCONF_webserver_api_password GITEA__database__PASSWD PASSWORD_HASH PASSWORD_ADMIN API_KEY_2 VNC_PW TMDB_KEY
        RABBITMQ_ERLANG_COOKIE VPN_IPSEC_PSK HASH_SALT GITHUB_PAT APP_KEYS SMTP_CREDENTIALS PROXY_PASS DBPASS
        clientSecret apiKey homepage.widget.key spring.datasource.password X-Api-Key";
    let cases = names.split_whitespace().map(|name| format!("{name}=«q7Lm2Xv9Rb4Tz8Wc»"));
    assert_masks(&masker(&[]), cases);
}

#[test]
fn environment_files_and_scripts() {
    assert_table(
        r#"POSTGRES_PASSWORD=«postgres»⏎image: postgres:17
        DB_PASSWORD=«1234»
        PASS=«1234»
        DB_PASSWORD=«password»
        DB_PASSWORD=«$ecret99»
        DB_PASSWORD=«a;b&c,d=e"f)»
        DB_PASSWORD=«correct horse battery» # note
        export DB_PASSWORD='«a b»'
        DB_PASSWORD="«a\"b»" OTHER=1
        DB_PASSWORD="«one»⏎«two»"⏎A=1
        DB_PASSWORD="«cut short»
        # DB_PASSWORD=«old»
        +DB_PASSWORD=«new»
        -DB_PASSWORD=«old»
        DB_PASSWORD=${OTHER:-«fallback»}
        url: ${DB_PASSWORD:-«fallback»}
        PGPASSWORD=«abc» psql -h db
        PGPASSWORD=«abc» reboot
        PGPASSWORD=«abc»; rm -r data
        docker run -e DB_PASS=«abc» -e A=1 image
        ENV DB_PASSWORD «abc»
        NEO4J_AUTH=«neo4j/letmein»
        APP_KEY=«base64:q7Lm2Xv9Rb4Tz8Wc=»
        ["A=1","DB_PASSWORD=«a b»","B=2"]
        "A=1\nDB_PASSWORD=«abc»\nB=2""#,
    );
}

#[test]
fn settings_files() {
    assert_table(
        r#"db:⏎  password: «hunter»⏎  user: app
        - POSTGRES_PASSWORD=«abc»
        POSTGRES_PASSWORD: «secret» # note
        password: «correct horse battery»
        password: «my.secret»
        DB_PASSWORD: «plum(otter)»
        password: '«it''s»'
        compose.yml:12:      password: «hunter»
        password: |⏎  «one»⏎⏎  «two»⏎next: 1
        - name: DB_PASSWORD⏎  value: «abc»
        {"token":"«pear@tree99»","user":"app"}
        {"password": «123456», "a": 1}
        {"name":"DB_PASS","value":"«abc»"}
        {"msg":"{\"password\":\"«a\\\"b»\",\"a\":1}"}
        {'api_key': '«abc»'}
        {"auths":{"r":{"auth":"«dTpwYXNz»"}}}
        password = «hunter»
        password = "«hunter»"
        password = """«hunter»"""
        password: str = "«hunter»"
        PrivateKey = «q7Lm2Xv9Rb4Tz8Wc+/=»⏎PublicKey = q7Lm2Xv9Rb4Tz8Wd+/=⏎PresharedKey = «q7Lm2Xv9Rb4Tz8We»
        <ApiKey>«abc»</ApiKey>
        <password><![CDATA[«a<b»]]></password>
        <user name="a" password="«abc»"/>
        <add key="DbPassword" value="«abc»"/>
        <entry key="db.password">«abc»</entry>
        define( 'DB_PASSWORD', '«abc»' );
        'dbpassword' => '«abc»',
        $config['db_password'] = '«abc»';
        requirepass «foobared»
        masterauth «FOOBARED»
        password «hunter22»
        machine m login u password «hunter»
        //registry.npmjs.org/:_authToken=«abc»"#,
    );
}

#[test]
fn command_lines() {
    assert_table(
        r#"redis-server --requirepass «pear@tree99» --port 1
        app --password=«abc» --token '«a b»'
        command: ["redis-server", "--requirepass", "«abc»"]
        command:⏎  - --requirepass⏎  - «abc»
        mysql -u root -p«abc» shop
        docker exec db mariadb-dump -p'«a b»' shop
        docker exec db sh -c 'mysql -p«abc» shop'
        test: ["CMD", "redis-cli", "-a", "«abc»", "ping"]
        test: ["CMD-SHELL", "mysqladmin ping -p«abc»"]
        curl -s \⏎  -u admin:«abc» http://a
        sshpass -p «abc» ssh -p 22 a
        docker login -u a -p «abc» r
        htpasswd -nb admin «abc»
        java -Ddb.password=«abc» -jar a.jar"#,
    );
}

#[test]
fn requests_connections_and_logs() {
    assert_table(
        r#"Authorization: Bearer «abc»
        curl -H 'Authorization: Basic «dTpwYXNz»' http://a
        {"Authorization":["Bearer «abc»"]}
        Cookie: sid=«abc; theme=dark»
        Set-Cookie: sid=«abc»; Path=/; HttpOnly
        GET /a?user=b&apikey=«abc»&c=d HTTP/1.1
        GET /a?X-Plex-Token=«abc» HTTP/1.1
        host=db password=«abc» dbname=shop
        host=db password='«a b»' dbname=shop
        Server=db;User Id=sa;Password=«a b»;Encrypt=true
        Server=db;Pwd=«abc»
        CREATE USER a IDENTIFIED WITH plugin BY '«abc»';
        ALTER ROLE a WITH PASSWORD '«abc»';
        [Note] GENERATED ROOT PASSWORD: «q7Lm2Xv9»
        the admin password is «q7Lm2Xv9»
        using API key: «q7Lm2Xv9»
        config {User:a Password:«hunter22»}
        User(name=a, password=«hunter»)"#,
    );
    assert_masks(&masker(&[]), ["INFO \x1b[36mtoken\x1b[0m=«abc» a=1", "A=1\r\nDB_PASS=«abc»\r\n"]);
}

#[test]
fn a_span_knows_its_field_in_any_encoding() {
    let text = b"\xff\xfe\nDB_PASS=caf\xe9\n";
    let [span] = &masker(&[]).spans(text)[..] else { panic!("one span") };
    assert_eq!(&text[span.range.clone()], b"caf\xe9");
    assert_eq!(&text[span.field.clone().unwrap()], b"DB_PASS");
}
