package org.oblivium.proxy.simulation;

/** Runs a check for fixed seeds, and names the seed that fails. {@code -Doblivium.seed=N} runs that one alone. */
public final class Seeds {
    private Seeds() {}

    public interface Check {
        void run(long seed) throws Exception;
    }

    public static void forEach(long count, Check check) {
        Long chosen = Long.getLong("oblivium.seed");
        for (long seed = chosen == null ? 0 : chosen; seed < (chosen == null ? count : chosen + 1); seed++) {
            try {
                check.run(seed);
            } catch (AssertionError | Exception e) {
                throw new AssertionError("failed with -Doblivium.seed=" + seed + ": " + e.getMessage(), e);
            }
        }
    }
}
