package org.oblivium.endtoend;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.oblivium.harness.Await;
import org.oblivium.harness.Client;
import org.oblivium.harness.Proxy;
import org.oblivium.harness.Redis;
import org.oblivium.harness.ServerProcess;

/** A store that is missing, frozen, full, forgetful, or somebody else's. */
class StoreFaultsTest {
    @AutoClose
    final Redis store = new Redis().start();

    @AutoClose
    final Proxy proxy = new Proxy("backend=" + store.uri(), "store-timeout=1");

    @Test
    void anUnreachableStoreEndsTheStartAndFixesNothing() {
        store.kill();
        assertThat(proxy.refusal(1)).contains("127.0.0.1:" + store.port, "cannot be reached", "Connection refused");
        store.start();
        proxy.with("capacity=512").start().kill();
        store.kill();
        assertThat(proxy.refusal(1)).contains("cannot be reached");
    }

    @Test
    void commandsFailWhileTheStoreIsFrozenOrFullAndServiceResumes() {
        Ledgers ledgers = new Ledgers(proxy.start());
        ledgers.during(50, () -> {
            store.signal("STOP");
            assertThat(proxy.call("SET", "a", "1")).asString().startsWith("-ERR the store has not answered");
            assertThat(proxy.call("PING")).asString().isEqualTo("+PONG");
            store.signal("CONT");
        });
        ledgers.check();
        store.call("CONFIG", "SET", "maxmemory", 1);
        Await.until(
                "the cause is named",
                () -> String.valueOf(proxy.call("GET", "cold1")).contains("OOM command not allowed"));
        store.call("CONFIG", "SET", "maxmemory", 0);
        ledgers.check();
    }

    @Test
    void aStoreThatLosesItsLastWritesIsHealed() {
        Ledgers ledgers = new Ledgers(proxy.start());
        store.call("SAVE");
        ledgers.during(300, () -> {
            store.kill();
            store.start();
        });
        ledgers.check();
        assertThat(proxy.output()).contains("sending them again");
    }

    @Test
    void aStoreThatLosesTooMuchGivesErrorsUntilTheLossIsAccepted() {
        new Ledgers(proxy.with("heal-buffer-size=1").start());
        store.call("FLUSHALL");
        assertThat(proxy.call("GET", "cold1")).asString().contains("wiped", "outcome of this command is unknown");
        proxy.kill();
        assertThat(proxy.refusal(1)).contains("wiped");

        try (Client client = proxy.with("accept-data-loss=yes").start().client()) {
            assertThat(client.text("MGET", "cold1", "cold2", "cold3", "cold4"))
                    .startsWith("-ERR the store lost or altered");
            assertThat(client.info("lost_blocks")).isNotEqualTo("0");
            assertThat(client.call("SET", "cold1", "new")).isEqualTo(Client.OK);
            assertThat(client.call("GET", "cold1")).isEqualTo("new");
        }
    }

    @Test
    void anotherOwnerAndAStaleCopyAreRefused() {
        Ledgers ledgers = new Ledgers(proxy.start());
        try (Proxy second = new Proxy("backend=" + store.uri())) {
            assertThat(second.refusal(1)).contains("belongs to another state folder");
            proxy.kill();
            ServerProcess.run("cp", "-Rp", proxy.state() + "/.", second.state().toString());
            proxy.start();
            assertThat(second.refusal(1)).contains("stale copy");
        }
        ledgers.check();
    }

    @Test
    void namespacesShareOneDatabaseBehindAPasswordAndShowNoPlaintext() {
        store.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "requirepass", "s3cret");
        String backend = "backend=redis://:s3cret@127.0.0.1:" + store.port + "/3";
        assertThat(proxy.with(backend.replace("s3cret", "wr0ng")).refusal(1))
                .contains("WRONGPASS")
                .doesNotContain("wr0ng");
        try (Proxy second = new Proxy(backend, "namespace=second", "scheme=encrypt-only").start();
                Client inspector = store.client()) {
            proxy.with(backend).start().call("SET", "patient", "diagnosis one");
            second.call("SET", "patient", "diagnosis two");
            assertThat(proxy.call("GET", "patient")).isEqualTo("diagnosis one");
            assertThat(second.call("GET", "patient")).isEqualTo("diagnosis two");
            assertThat(proxy.output()).contains("may evict keys").doesNotContain("s3cret");

            inspector.call("AUTH", "s3cret");
            assertThat(inspector.call("DBSIZE")).isEqualTo(0L);
            inspector.call("SELECT", 3);
            List<?> keys = (List<?>) inspector.call("KEYS", "second:*");
            assertThat(keys).hasSize(2);
            assertThat(keys + inspector.text("MGET", keys.get(0), keys.get(1))).doesNotContain("patient", "diagnosis");
        }
    }
}
