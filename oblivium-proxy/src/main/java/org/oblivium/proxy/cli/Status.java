package org.oblivium.proxy.cli;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.oblivium.io.Failure;
import org.oblivium.proxy.client.Remote;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "status",
        description = "Prints a summary of a running proxy. The exit code is 1 unless it can serve commands.",
        sortOptions = false,
        abbreviateSynopsis = true,
        footer = "%nExample: oblivium status --proxy redis://127.0.0.1:6380")
final class Status implements Runnable {
    @Mixin
    private ProxyAddress address = new ProxyAddress();

    /** The fields of {@code INFO oblivium}. */
    static Map<String, String> of(Remote proxy) {
        Map<String, String> status = proxy.info("oblivium");
        if (!status.containsKey("capacity_blocks")) {
            throw new Failure(proxy + " is not an Oblivium proxy; check --proxy");
        }
        return status;
    }

    @Override
    public void run() {
        try (Remote proxy = address.connect()) {
            Map<String, String> own = of(proxy);
            Map<String, String> info = proxy.info("default");
            String problem = Objects.requireNonNullElse(own.remove("outage"), "");
            Duration uptime = Duration.ofSeconds(take(info, "uptime_in_seconds"));
            long used = take(own, "used_blocks");
            long capacity = take(own, "capacity_blocks");
            long lost = take(own, "lost_blocks");
            List<String> databases = info.keySet().stream()
                    .filter(name -> name.matches("db\\d+"))
                    .map(info::get)
                    .toList();

            row("Oblivium", "%s, %s", own.remove("oblivium_version"), problem.isEmpty() ? "serving" : "NOT SERVING");
            row(
                    "Up",
                    "%d d %02d:%02d:%02d",
                    uptime.toDays(),
                    uptime.toHoursPart(),
                    uptime.toMinutesPart(),
                    uptime.toSecondsPart());
            row("Scheme", "%s, in the namespace %s", own.remove("scheme"), own.remove("namespace"));
            row(
                    "Blocks",
                    "%,d of %,d used (%.1f%%), of %,d bytes each",
                    used,
                    capacity,
                    100.0 * (double) used / (double) capacity,
                    take(own, "block_size"));
            row("Lost blocks", lost == 0 ? "none" : "%,d, which read as errors", lost);
            row(
                    "Keys",
                    "%,d, of which %,d expire; their directory takes %,d bytes",
                    sum(databases, "keys"),
                    sum(databases, "expires"),
                    take(own, "directory_bytes"));
            row(
                    "Clients",
                    "%,d, of which %,d are blocked",
                    take(info, "connected_clients"),
                    take(info, "blocked_clients"));
            row(
                    "Commands",
                    "%,d in %,d rounds, with %,d errors",
                    take(info, "total_commands_processed"),
                    take(own, "rounds"),
                    take(info, "total_error_replies"));
            own.forEach((name, value) -> System.out.printf("  %-28s %s%n", name, value));
            if (!problem.isEmpty()) {
                throw new Failure(proxy + " cannot serve commands: " + problem);
            }
        }
    }

    private static long take(Map<String, String> fields, String name) {
        return Long.parseLong(Objects.requireNonNullElse(fields.remove(name), "0"));
    }

    private static long sum(List<String> databases, String field) {
        return databases.stream()
                .flatMap(fields -> Arrays.stream(fields.split(",")))
                .filter(pair -> pair.startsWith(field + "="))
                .mapToLong(pair -> Long.parseLong(pair.substring(field.length() + 1)))
                .sum();
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of its own.
    private static void row(String name, String format, @Nullable Object... values) {
        System.out.printf("%-12s %s%n", name, String.format(Locale.ROOT, format, values));
    }
}
