package org.oblivium.endtoend;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.crypto.KeyFile;
import org.oblivium.crypto.Tls;
import org.oblivium.harness.Await;
import org.oblivium.harness.Certificate;
import org.oblivium.harness.Client;
import org.oblivium.harness.Outcome;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.storagenode.NodeSettings;
import org.oblivium.proxy.storagenode.StorageNode;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.NodeCommand;
import org.oblivium.store.RedisAddress;
import org.oblivium.store.RedisStepStore;
import org.oblivium.store.Store;
import org.oblivium.store.StoreException;

/** TLS on both sides, ACL users and secrets, on one proxy that has them all. */
class AccessTest {
    private static final String USERS = """
            \uFEFF# saved by Notepad\r
            user reports on >hush-reports %R~sales:* &news.* +@read +@pubsub +@transaction +eval +set -debug\r
            \r
            user retired off >hush-retired ~* +@all\r
            """;

    @TempDir
    static Path folder;

    @AutoClose
    static Redis store;

    @AutoClose
    static Proxy proxy;

    static Certificate authority;
    static Certificate server;
    static Certificate visitor;
    static Certificate stranger;
    static String backend;

    @AutoClose
    final Client admin = connect("default", "hush-default");

    @BeforeAll
    static void start() throws IOException {
        authority = Certificate.authority(folder, "authority");
        server = authority.issue("server", "RSA", "127.0.0.1");
        visitor = authority.issue("visitor", "EC", "127.0.0.2");
        stranger = Certificate.authority(folder, "other").issue("stranger", "EC", "127.0.0.1");
        int port = ServerProcess.freePort();
        backend = "rediss://127.0.0.1:" + port;
        store = new Redis(
                        "--tls-port",
                        "" + port,
                        "--tls-cert-file",
                        "" + server.file(),
                        "--tls-key-file",
                        "" + server.key(),
                        "--tls-ca-cert-file",
                        "" + authority.file(),
                        "--requirepass",
                        "hush-store")
                .start();
        proxy = new Proxy(
                "backend=" + backend,
                "backend-ca-cert-file=" + authority.file(),
                "backend-cert-file=" + visitor.file(),
                "backend-key-file=" + visitor.key(),
                "tls-cert-file=" + server.file(),
                "tls-key-file=" + server.key(),
                "tls-ca-cert-file=" + authority.file(),
                "requirepass-file=" + Files.writeString(folder.resolve("password"), "hush-default\r\n"),
                "aclfile=" + Files.writeString(folder.resolve("users.acl"), USERS),
                "slowlog-log-slower-than=0");
        proxy.environment.putAll(
                Map.of("OBLIVIUM_BACKEND_PASSWORD", "hush-store", "OBLIVIUM_KEY_PASSPHRASE", "hush-key"));
        proxy.spawn();
        Await.until(
                "it serves",
                () -> proxy.output().contains("Try: ") || proxy.output().contains("oblivium: "));
        assertThat(proxy.output()).contains("--tls");
    }

    @Test
    void onlyAClientWithATrustedCertificateIsServed() {
        assertThat(redisCli(
                                "--tls",
                                "--cacert",
                                authority.file(),
                                "--cert",
                                visitor.file(),
                                "--key",
                                visitor.key(),
                                "set",
                                "door",
                                "open")
                        .success())
                .isEqualTo("OK");
        assertThat(redisCli(
                                "--tls",
                                "--cacert",
                                authority.file(),
                                "--cert",
                                stranger.file(),
                                "--key",
                                stranger.key(),
                                "del",
                                "door")
                        .code())
                .isNotZero();
        assertThat(redisCli("--tls", "--cacert", authority.file(), "del", "door")
                        .code())
                .isNotZero();
        assertThat(redisCli("del", "door").code()).isNotZero();

        String large = "x".repeat(100_000);
        assertThat(admin.call("APPEND", "door", large)).isEqualTo(100_004L);
        assertThat(admin.call("GETDEL", "door")).isEqualTo("open" + large);
        assertThat(proxy.output()).containsOnlyOnce("no TLS session").doesNotContain("\tat ");
    }

    @Test
    void aStoreThatIsNotTrustedIsRefusedWithNothingChanged() {
        try (Proxy second = new Proxy("backend=" + backend, "namespace=second", "store-timeout=1")) {
            assertThat(second.refusal(1)).contains("certificate is not signed by a trusted authority");
            second.with("backend", "scheme=encrypt-only", "capacity=64").start();
            assertThat(second.text("INFO", "oblivium"))
                    .as("the refused start fixed no setting")
                    .contains("scheme:encrypt-only");
        }
    }

    @Test
    void aStorageNodeIsReachedOverTlsUnderItsOwnNameAlone() throws StoreException {
        assertThat(readThroughNode(server)).isNull();
        assertThatThrownBy(() -> readThroughNode(visitor))
                .hasMessageContaining("No subject alternative names matching IP address");
    }

    @Test
    void aUserWithoutPermissionChangesNothing() {
        admin.call("MSET", "sales:1", "10", "wages:1", "20");
        admin.call("ACL", "LOG", "RESET");
        try (Client reports = connect("reports", "hush-reports")) {
            List<Object> replies = reports.pipeline(List.of(
                    List.of("GET", "sales:1"),
                    List.of("GET", "wages:1"),
                    List.of("SET", "sales:1", "0"),
                    List.of("FLUSHALL"),
                    List.of("EVAL", "return redis.call('get', 'wages:1')", 0),
                    List.of("XREAD", "STREAMS", "wages:1", "0"),
                    List.of("MULTI"),
                    List.of("DEL", "sales:1"),
                    List.of("EXEC"),
                    List.of("AUTH", "retired", "hush-retired")));
            assertThat(replies)
                    .map(reply -> reply.toString().split(" ")[0])
                    .containsExactly(
                            "10",
                            "-NOPERM",
                            "-NOPERM",
                            "-NOPERM",
                            "-ERR",
                            "-NOPERM",
                            "+OK",
                            "-NOPERM",
                            "-EXECABORT",
                            "-WRONGPASS");
        }
        assertThat(admin.call("MGET", "sales:1", "wages:1")).isEqualTo(List.of("10", "20"));
        assertThat(admin.text("ACL", "LOG"))
                .contains(
                        "count, 2, reason, key, context, toplevel, object, wages:1, username, reports",
                        "count, 1, reason, key, context, lua, object, wages:1",
                        "reason, command, context, multi, object, del",
                        "reason, auth, context, toplevel, object, AUTH, username, retired");
    }

    @Test
    void aGroupNamedStreamsHidesNoKey() {
        admin.call("ACL", "SETUSER", "reader", "+@all", "~c", "~STREAMS");
        assertThat(admin.text(
                        "ACL", "DRYRUN", "reader", "XREADGROUP", "GROUP", "streams", "c", "STREAMS", "wages", ">"))
                .contains("'wages' key");
    }

    @Test
    void aClientIsClosedWhenItsChannelOrItsUserGoes() {
        admin.call("ACL", "SETUSER", "guest", "on", ">pw", "&a", "&b", "+@all");
        try (Client listener = connect("guest", "pw");
                Client idler = connect("guest", "pw")) {
            listener.call("SUBSCRIBE", "b");
            admin.call("ACL", "SETUSER", "guest", "resetchannels", "&a");
            assertThat(listener.readToEnd()).isEmpty();
            assertThat(idler.call("ACL", "WHOAMI")).isEqualTo("guest");
            admin.call("ACL", "DELUSER", "guest");
            assertThat(idler.readToEnd()).isEmpty();
        }
    }

    @Test
    void usersAreSavedAndLoadedAndABadFileChangesNothing() throws IOException {
        Path file = folder.resolve("users.acl");
        admin.call(
                "ACL",
                "SETUSER",
                "saved",
                "on",
                ">hush-saved",
                "%W~caf\u00e9*",
                "+@all",
                "-@dangerous",
                "+info",
                "(~b +get)");
        Object before = admin.call("ACL", "LIST");
        assertThat(admin.call("ACL", "SAVE")).isEqualTo(Client.OK);
        assertThat(Files.readString(file, ISO_8859_1))
                .contains("user saved on #")
                .doesNotContain("hush");
        admin.call("ACL", "DELUSER", "saved");
        assertThat(admin.call("ACL", "LOAD")).isEqualTo(Client.OK);
        assertThat(admin.call("ACL", "LIST")).isEqualTo(before);

        Files.writeString(file, "user one on\nuser two on hush-two\n");
        assertThat(admin.text("ACL", "LOAD")).isEqualTo("-ERR aclfile, line 2: Syntax error");
        assertThat(admin.call("ACL", "LIST")).isEqualTo(before);
    }

    @Test
    void noSecretIsShown() {
        admin.call("ACL", "SETUSER", "someone", ">hush-someone");
        admin.call("CONFIG", "SET", "requirepass", "hush-default");
        List<String> shown = List.of(
                admin.text("ACL", "SETUSER", "someone", "<hush-typo"),
                admin.text("HELLO", 2, "AUTH", "someone", "hush-guess"),
                admin.text("INFO", "all"),
                admin.text("CONFIG", "GET", "*"),
                admin.text("SLOWLOG", "GET", -1),
                admin.text("ACL", "LOG"),
                admin.text("ACL", "LIST"),
                admin.text("CLIENT", "LIST"),
                proxy.output(),
                Outcome.oblivium("serve", "--requirepass", "very", "hush").complaint(2));
        assertThat(shown).noneMatch(text -> text.contains("hush"));
        assertThat(admin.text("SLOWLOG", "GET", -1)).contains("(redacted)");
    }

    @Test
    void theKeyNeedsItsPassphraseWhichCanBeChanged() throws IOException {
        Path key = proxy.state().resolve("master.key");
        Path copy = folder.resolve("copy.key");
        Path wrong = Files.writeString(folder.resolve("wrong"), "hush-wrong");
        Outcome.oblivium(
                        "keygen",
                        copy,
                        "--from",
                        key,
                        "--from-passphrase-file",
                        Files.writeString(folder.resolve("right"), "hush-key\n"),
                        "--key-passphrase",
                        "another")
                .success();
        assertThat(KeyFile.read(copy, "another").authenticator("test").tag(new byte[0]))
                .isEqualTo(KeyFile.read(key, "hush-key").authenticator("test").tag(new byte[0]));
        try (Proxy second = new Proxy("key-file=" + copy, "key-passphrase-file=" + wrong)) {
            assertThat(second.refusal(1)).contains("wrong passphrase").doesNotContain("hush");
            assertThat(second.state().resolve("manifest")).doesNotExist();
        }
        assertThat(Outcome.oblivium(
                                "storage-node",
                                "--port",
                                0,
                                "--backend",
                                backend,
                                "--key-file",
                                copy,
                                "--key-passphrase-file",
                                wrong)
                        .complaint(1))
                .contains("wrong passphrase");
    }

    @Test
    void filesThatCannotServeAreNamed() {
        Map<Map<String, Object>, String> cases = Map.of(
                Map.of("tls-cert-file", server.file()), "must be given together",
                Map.of("tls-cert-file", server.file(), "tls-key-file", visitor.key()), "it holds another",
                Map.of("tls-cert-file", server.key(), "tls-key-file", server.key()),
                        "tls-cert-file must name a PEM file of certificates",
                Map.of("tls-ca-cert-file", authority.file()), "needs tls-cert-file",
                Map.of("backend", store.uri(), "backend-ca-cert-file", authority.file()), "must be a rediss:// address",
                Map.of("requirepass-file", server.file()), "one line",
                Map.of("requirepass-file", folder.resolve("none")), "no such file",
                Map.of("requirepass", "a", "requirepass-file", "b"), "must not both");
        cases.forEach((settings, message) -> assertThatThrownBy(() -> new Config(settings.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, entry -> entry.getValue().toString()))))
                .isInstanceOf(SettingException.class)
                .hasMessageContaining(message));
    }

    private static byte[] readThroughNode(Certificate shown) throws StoreException {
        RedisAddress redis = RedisAddress.parse("backend", backend).with("", "hush-store", tls(visitor));
        StoreNeed.Stepped need = (StoreNeed.Stepped) new Config(Map.of("scheme", "ortoa"))
                .layout(Map.of())
                .blueprint()
                .store();
        try (StorageNode node = new StorageNode(new NodeSettings(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), tls(shown), redis, "", null));
                Store through = new RedisStepStore(
                        RedisAddress.parse("backend", "rediss://127.0.0.1:" + node.port())
                                .with("", "", tls(visitor)),
                        "node",
                        need,
                        () -> NodeCommand.KeyClaim.NONE)) {
            new Thread(node::serve).start();
            return through.read(new byte[0]).fence();
        }
    }

    private static Tls tls(Certificate own) {
        return Tls.read(
                "",
                Map.of("cert-file", "" + own.file(), "key-file", "" + own.key(), "ca-cert-file", "" + authority.file())
                        ::get);
    }

    private static Client connect(String user, String password) {
        Client client = new Client(proxy.port, tls(visitor).context().getSocketFactory());
        assertThat(client.call("AUTH", user, password)).isEqualTo(Client.OK);
        return client;
    }

    private static Outcome redisCli(Object... words) {
        return Outcome.of(
                Map.of("REDISCLI_AUTH", "hush-default"),
                Stream.concat(Stream.of("redis-cli", "-e", "-h", "127.0.0.1", "-p", proxy.port), Arrays.stream(words))
                        .toArray());
    }
}
