package org.oblivium.proxy.cli;

import org.oblivium.proxy.bench.Tether;

/** The main class of the proxies and storage nodes that {@code oblivium bench} and the live audit start. */
final class BenchChild {
    private BenchChild() {}

    public static void main(String[] arguments) {
        Tether.attach();
        Main.main(arguments);
    }
}
