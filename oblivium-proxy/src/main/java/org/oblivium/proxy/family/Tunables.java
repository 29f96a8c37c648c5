package org.oblivium.proxy.family;

import java.util.Set;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.family.internal.server.RuntimeSettings;
import org.oblivium.spi.SettingException;

/** The settings that can be given at the start and changed by {@code CONFIG SET}. */
public final class Tunables {
    public static final Set<String> NAMES = RuntimeSettings.NAMES;

    private Tunables() {}

    /**
     * Checks a value, and returns what puts it in force.
     *
     * @throws SettingException if it is not allowed
     */
    public static Runnable check(Instance instance, String name, String value) {
        return RuntimeSettings.check(instance, name, value);
    }
}
