package org.oblivium.proxy.config;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.StoreNeed;
import org.oblivium.store.EmbeddedStore;
import org.oblivium.store.RedisStore;
import org.oblivium.store.Store;

/** The stores that the {@code backend} setting names. */
public final class Backend {
    private static final String EMBEDDED = "embedded";

    private final List<String> addresses;

    private Backend(List<String> addresses) {
        this.addresses = addresses;
    }

    /** Checks the setting without connecting. Several Redis servers are separated by commas. */
    static Backend parse(String text) {
        if (text.equalsIgnoreCase(EMBEDDED)) {
            return new Backend(List.of());
        }
        if (!text.matches("(?s)rediss?://.*")) {
            throw new SettingException("backend must be embedded, or a redis:// or rediss:// address");
        }
        List<String> addresses = List.of(text.split(",(?=rediss?://)"));
        addresses.forEach(RedisStore::checkAddress);
        return new Backend(addresses);
    }

    /** What the state folder remembers. Addresses may change between starts; the kind and the count may not. */
    String kind() {
        return addresses.isEmpty() ? EMBEDDED : addresses.size() == 1 ? "redis" : addresses.size() + " redis servers";
    }

    /** Refuses a scheme that these stores cannot carry. */
    void check(String scheme, StoreNeed need) {
        if (addresses.size() > need.partitions()) {
            throw new SettingException("backend names " + addresses.size() + " servers, and " + scheme
                    + " with these settings can use at most " + need.partitions());
        }
    }

    /** Makes the stores, which connect when they are first read. */
    public List<Store> open(Path stateFolder, Layout layout) {
        if (addresses.isEmpty()) {
            return List.of(new EmbeddedStore(stateFolder.resolve("store")));
        }
        return addresses.stream()
                .<Store>map(address -> new RedisStore(address, layout.namespace()))
                .toList();
    }

    /** The stores in words, without passwords. */
    public String describe() {
        return addresses.isEmpty() ? "the embedded store" : toString();
    }

    /** The setting, without passwords or options. */
    @Override
    public String toString() {
        return addresses.isEmpty()
                ? EMBEDDED
                : addresses.stream()
                        .map(address -> address.replaceAll("(?s)//.*@", "//").replaceAll("(?s)\\?.*", ""))
                        .collect(Collectors.joining(","));
    }
}
