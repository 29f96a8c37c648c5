package org.oblivium.proxy.cli;

import org.oblivium.proxy.bench.Tether;

/** The main class of the proxies and storage nodes that {@code local}, {@code bench} and the live audit start. */
final class ChildMain {
    private ChildMain() {}

    public static void main(String[] arguments) {
        Tether.attach();
        Main.main(arguments);
    }
}
