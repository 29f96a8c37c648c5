package org.oblivium.proxy.bench;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.oblivium.spi.SettingException;

/**
 * What to measure.
 *
 * @param roundTrip the delay between a proxy and its store
 * @param plain whether plain Redis is measured too
 * @param proxyOptions for each proxy's JVM
 * @param scratch the folder in which a temporary one is made
 * @param childMain a class whose {@code main} calls {@link Tether#attach} and then runs a sub-command
 */
public record Plan(
        Workload workload,
        List<Subject> subjects,
        Duration roundTrip,
        boolean plain,
        boolean ceiling,
        List<String> proxyOptions,
        Path scratch,
        String childMain) {
    public Plan {
        for (Subject subject : subjects) {
            if (subject.store() == Subject.StoreKind.VOLUME && !roundTrip.isZero()) {
                throw new SettingException("--round-trip must be 0 for " + subject.name() + ", whose store is a file");
            }
        }
    }
}
