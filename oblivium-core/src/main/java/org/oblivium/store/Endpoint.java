package org.oblivium.store;

/** One Redis process. An IPv6 host has no brackets. */
record Endpoint(String host, int port) {
    static final int MAX_PORT = 65_535;

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
