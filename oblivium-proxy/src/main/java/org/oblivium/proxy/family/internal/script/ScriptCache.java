package org.oblivium.proxy.family.internal.script;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Invocation;

/**
 * The scripts that clients can name by their SHA-1. Past its size, those used longest ago are dropped.
 *
 * <p>A change belongs to the attempt that made it, and is undone with that attempt. So Lua keeps a dropped script's code
 * until the attempt is kept. It also keeps the code of a few scripts whose loading was undone, since such a command
 * usually runs again a round later.
 */
final class ScriptCache {
    private static final long MAX_BYTES =
            Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 32);
    private static final long MAX_UNDONE_BYTES = 1 << 20;
    private static final int SCRIPT_OVERHEAD_BYTES = 512;

    record Script(int bytes, Program program) {}

    private final Consumer<String> forget;
    private final LruScripts cached = new LruScripts();
    private final LruScripts undone = new LruScripts();

    /** The scripts that the open attempt has dropped. */
    private final Set<String> dropped = new HashSet<>();

    /** {@code forget} makes Lua let go of a script's code. */
    ScriptCache(Consumer<String> forget) {
        this.forget = forget;
    }

    /** This counts as a use of the script. */
    @Nullable
    Script get(String sha) {
        return cached.scripts.get(sha);
    }

    /** As {@link #get}, but it also finds a script that a waiting command is about to load. */
    @Nullable
    Script getForPlan(String sha) {
        Script script = get(sha);
        return script != null ? script : undone.scripts.get(sha);
    }

    boolean contains(String sha) {
        return cached.scripts.containsKey(sha);
    }

    /** Adds a script that is not in the cache. {@code compile} is run unless Lua still has the code. */
    void add(Invocation call, String source, Program program, Runnable compile) {
        String sha = program.id();
        boolean droppedHere = dropped.contains(sha);
        if (!droppedHere && undone.remove(sha) == null) {
            while (undone.bytes > MAX_UNDONE_BYTES) {
                String oldest = undone.oldest();
                undone.remove(oldest);
                forget.accept(oldest);
            }
            compile.run();
        }
        Script script = new Script(source.length() + SCRIPT_OVERHEAD_BYTES, program);
        trimTo(call, MAX_BYTES - script.bytes);
        cached.put(sha, script);
        call.onRollback(() -> {
            cached.remove(sha);
            if (!droppedHere) {
                undone.put(sha, script);
            }
        });
        call.forGood(() -> call.instance().shared().keep(sha, "script", "load", source));
    }

    void clear(Invocation call) {
        trimTo(call, 0);
        call.forGood(() -> call.instance().shared().announce("script", "flush"));
    }

    private void trimTo(Invocation call, long bytes) {
        while (cached.bytes > bytes && !cached.scripts.isEmpty()) {
            String sha = cached.oldest();
            Script script = requireNonNull(cached.remove(sha));
            boolean first = dropped.add(sha);
            call.onRollback(() -> {
                cached.put(sha, script);
                if (first) {
                    dropped.remove(sha);
                }
            });
            call.forGood(() -> {
                call.instance().shared().drop(sha);
                if (dropped.remove(sha) && !contains(sha)) {
                    forget.accept(sha);
                }
            });
        }
    }

    /** Scripts in the order of their last use, with their total size. */
    private static final class LruScripts {
        final Map<String, Script> scripts = new LinkedHashMap<>(16, 0.75f, true);
        long bytes;

        void put(String sha, Script script) {
            scripts.put(sha, script);
            bytes += script.bytes;
        }

        @Nullable
        Script remove(String sha) {
            Script script = scripts.remove(sha);
            bytes -= script == null ? 0 : script.bytes;
            return script;
        }

        String oldest() {
            return scripts.keySet().iterator().next();
        }
    }
}
