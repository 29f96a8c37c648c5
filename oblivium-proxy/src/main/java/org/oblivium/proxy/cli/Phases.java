package org.oblivium.proxy.cli;

import org.jspecify.annotations.Nullable;

/** Shows work that has several phases, each with a bar of its own. */
final class Phases implements AutoCloseable {
    private String phase = "";
    private @Nullable Progress progress;

    void show(String name, double done) {
        if (progress == null || !name.equals(phase)) {
            finish();
            phase = name;
            progress = new Progress(name);
        }
        progress.accept(done);
    }

    /** The last phase has succeeded. */
    void finish() {
        if (progress != null) {
            progress.accept(1);
        }
    }

    @Override
    public void close() {
        if (progress != null) {
            progress.close();
        }
    }
}
