package org.oblivium.proxy.node;

import io.micrometer.core.instrument.MeterRegistry;
import java.security.SecureRandom;
import java.time.InstantSource;
import java.util.Arrays;
import org.oblivium.proxy.command.Host;
import org.oblivium.proxy.command.Instance;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.family.Families;
import org.oblivium.proxy.family.Tunables;
import org.oblivium.proxy.internal.MemoryBudget;

/** Creates the {@link Instance} that commands run against, with the configured users and run-time settings. */
final class Instances {
    private Instances() {}

    static Instance create(Config config, Host host, InstantSource clock, MeterRegistry registry, MemoryBudget budget) {
        Instance instance = new Instance(Families.table(), host, clock, new SecureRandom(), registry, budget);
        Arrays.stream(Option.values())
                .filter(option -> Tunables.NAMES.contains(option.word()))
                .forEach(option -> Tunables.check(instance, option.word(), config.text(option))
                        .run());
        config.addUsersTo(instance.users());
        return instance;
    }
}
