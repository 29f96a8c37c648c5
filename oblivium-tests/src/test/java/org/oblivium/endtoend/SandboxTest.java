package org.oblivium.endtoend;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.oblivium.harness.Proxy;

/** What a script cannot do. */
class SandboxTest {
    @AutoClose
    static final Proxy PROXY = new Proxy("lua-time-limit=1500", "lua-memory-limit=16mb").start();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "while true do end | lua-time-limit",
                "while true do pcall(function() while true do end end) end | lua-time-limit",
                "while true do coroutine.resume(coroutine.create(function() while true do end end)) end | lua-time-limit",
                "xpcall(function() while true do end end, function() while true do end end) | lua-time-limit",
                "local s = 'x' while true do s = s .. s end | lua-memory-limit",
                "pcall(string.rep, 'x', 2e9) | lua-memory-limit",
                "local t = {} for i = 1, 1e9 do t[i] = {} end | lua-memory-limit",
                "local t = {} t[1] = t t[2] = t return t | larger than"
            })
    void aRunawayScriptEndsAndChangesNothing(String script, String error) {
        assertThat(PROXY.call("EVAL", "redis.call('set', 'runaway', 1) " + script, 0))
                .asString()
                .startsWith("-ERR")
                .contains(error);
        assertThat(PROXY.call("EVAL", "return redis.call('exists', 'runaway')", 0))
                .isEqualTo(0L);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "return java",
                "return require",
                "return package",
                "return debug",
                "return getfenv",
                "return load",
                "return newproxy",
                "return loadstring('return java')()",
                "return assert(loadstring('\\27Lua'))",
                "return string.dump(pairs)",
                "rawset(_G, 'x', 1)",
                "setmetatable(_G, nil)",
                "getmetatable('').__index = nil",
                "return ('a'):find(('a?'):rep(99999))",
                "return cmsgpack.unpack('\\129\\192\\1')",
                "return cjson.decode(('['):rep(99999))",
                "return struct.unpack(('b'):rep(99999), ('x'):rep(99999))",
                "return cmsgpack.unpack(('\\1'):rep(99999))"
            })
    void nothingOutsideCanBeReached(String script) {
        assertThat(PROXY.call("EVAL", script, 0)).asString().startsWith("-ERR").doesNotContain("internal error");
    }

    @Test
    void functionsAndCollectionsSurviveAKill() {
        PROXY.call(
                "FUNCTION",
                "LOAD",
                "#!lua name=lib\nredis.register_function('push', function(k) return redis.call('rpush', k[1], ('x'):rep(40)) end)");
        IntStream.range(0, 5).forEach(i -> PROXY.call("FCALL", "push", 1, "list"));
        PROXY.kill();
        assertThat(PROXY.start().call("FCALL", "push", 1, "list")).isEqualTo(6L);
        assertThat(PROXY.call("LRANGE", "list", 0, -1)).isEqualTo(Collections.nCopies(6, "x".repeat(40)));
    }
}
