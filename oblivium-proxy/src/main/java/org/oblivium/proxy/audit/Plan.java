package org.oblivium.proxy.audit;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import org.oblivium.proxy.audit.recording.Recording;
import org.oblivium.proxy.audit.workload.Workload;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;

/**
 * What to audit.
 *
 * @param settings for the schemes, by name
 * @param clients the accesses that share a round
 * @param warm whether schemes are told the workload's frequencies in advance
 */
public record Plan(
        List<SchemeProvider> schemes,
        List<Workload> workloads,
        Map<String, String> settings,
        int clients,
        boolean warm,
        long seed) {
    /** Refuses, before any work is done, a setting that belongs to none of the schemes or does not fit a workload. */
    public Plan {
        for (String name : settings.keySet()) {
            if (schemes.stream().noneMatch(scheme -> scheme.settingNames().contains(name))) {
                throw new SettingException("--set must name a setting of an audited scheme, not '" + name + "'");
            }
        }
        for (Workload workload : workloads) {
            Geometry geometry = Recording.geometry(workload.sequence());
            try {
                schemes.forEach(scheme -> scheme.configure(geometry, new Settings(settings)));
            } catch (SettingException e) {
                throw new SettingException(
                        e.getMessage() + " (workload " + workload.name() + " has " + geometry.capacity() + " blocks)");
            }
        }
    }

    /** The installed schemes of these names, or all of them if there are no names. */
    public static List<SchemeProvider> schemesNamed(List<String> names) {
        Map<String, SchemeProvider> installed = SchemeProvider.installed();
        List<String> known = List.copyOf(installed.keySet());
        return (names.isEmpty() ? known : names)
                .stream()
                        .map(name -> new Settings(Map.of("--scheme", name)).choice("--scheme", "", known))
                        .distinct()
                        .map(name -> requireNonNull(installed.get(name)))
                        .toList();
    }
}
