package org.oblivium.proxy.family.internal.server;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.command.Notifications;
import org.oblivium.proxy.keyspace.Eviction;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;

/** The settings that can be given at the start and changed by {@code CONFIG SET}. */
public final class RuntimeSettings {
    public static final String SCRIPT_TIME = "lua-time-limit";
    public static final String SCRIPT_MEMORY = "lua-memory-limit";

    public static final Set<String> NAMES = Set.of(
            "maxclients",
            "timeout",
            "maxmemory-policy",
            "notify-keyspace-events",
            "slowlog-log-slower-than",
            "slowlog-max-len",
            SCRIPT_TIME,
            SCRIPT_MEMORY);

    private RuntimeSettings() {}

    /**
     * Checks a value, and returns what puts it in force.
     *
     * @throws SettingException if it is not allowed
     */
    public static Runnable check(Instance instance, String name, String value) {
        Settings given = new Settings(Map.of(name, value));
        String normal = switch (name) {
            case "maxmemory-policy" -> given.choice(name, "", Eviction.words());
            case "notify-keyspace-events" ->
                Optional.ofNullable(Notifications.normalise(value))
                        .orElseThrow(() -> new SettingException(name + " must be made of the letters Ag$lshzxeKEtmdn"));
            case "maxclients" -> Long.toString(given.number(name, 0, 1, 1_000_000));
            case "slowlog-max-len" -> Long.toString(given.number(name, 0, 0, 1_000_000));
            case "slowlog-log-slower-than" -> Long.toString(given.number(name, 0, -1, Long.MAX_VALUE));
            case SCRIPT_TIME -> Long.toString(given.number(name, 0, 1, 3_600_000));
            case SCRIPT_MEMORY -> Long.toString(given.number(name, 0, 4 << 20, 1L << 40));
            default -> Long.toString(given.number(name, 0, 0, Integer.MAX_VALUE));
        };
        return () -> {
            instance.changedSettings().put(name, normal);
            switch (name) {
                case "maxmemory-policy" -> instance.setEviction(Eviction.of(normal));
                case "notify-keyspace-events" -> instance.notifications().enable(normal);
                case "maxclients" -> instance.clients().setLimit(Integer.parseInt(normal));
                case "timeout" -> instance.clients().setTimeout(Long.parseLong(normal));
                case "slowlog-max-len" -> instance.slowLog().setLength(Integer.parseInt(normal));
                case "slowlog-log-slower-than" -> instance.slowLog().setThreshold(Long.parseLong(normal));
                default -> {}
            }
        };
    }

    /** The value in force of a setting that is a number. */
    public static long number(Instance instance, String name) {
        return Long.parseLong(requireNonNull(instance.changedSettings().get(name)));
    }
}
