package org.oblivium.proxy.cli;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.Layout;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.config.Sources;
import org.oblivium.proxy.node.Node;
import org.oblivium.spi.SchemeProvider;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;

@Command(
        name = "serve",
        description =
                "Serves Redis clients. Each flag can also be a line in a settings file, or an OBLIVIUM_* variable.",
        modelTransformer = Serve.Flags.class,
        sortOptions = false,
        abbreviateSynopsis = true,
        footer = "%nExample: oblivium serve --backend redis://127.0.0.1:6379 --capacity 1000000")
final class Serve implements Runnable {
    @Spec
    private @Nullable CommandSpec spec;

    @CommandLine.Option(
            names = "--config",
            paramLabel = "FILE",
            description = "A settings file in the style of redis.conf.")
    private @Nullable Path file;

    @CommandLine.Option(names = "--set", paramLabel = "NAME=VALUE", description = "Any setting, a scheme's included.")
    private Map<String, String> assignments = new LinkedHashMap<>();

    /** Adds a flag for each setting. A scheme's flags are described on its page of the docs, and not in the help. */
    static final class Flags implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec command) {
            Map<String, Option> own =
                    Arrays.stream(Option.values()).collect(Collectors.toMap(Option::word, option -> option));
            for (String name : Sources.knownNames()) {
                Option option = own.get(name);
                OptionSpec.Builder flag =
                        OptionSpec.builder("--" + name).type(String.class).hidden(option == null);
                command.addOption(
                        (option == null ? flag : flag.paramLabel(option.label()).description(help(option))).build());
            }
            return command;
        }

        private static String help(Option option) {
            String choices = option == Option.SCHEME
                    ? " One of " + String.join(", ", SchemeProvider.installed().keySet()) + "."
                    : "";
            return option.description()
                    + choices
                    + (option.fallback().isEmpty() ? "" : " Default: " + option.fallback());
        }
    }

    @Override
    public void run() {
        Map<String, String> flags = new LinkedHashMap<>(assignments);
        for (String name : Sources.knownNames()) {
            String value = requireNonNull(spec).findOption(name).getValue();
            if (value != null) {
                flags.put(name, value);
            }
        }
        Config config = new Config(Sources.gather(file, System.getenv(), flags));
        try (Node node = new Node(config)) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                node.close();
                // The JVM would report SIGTERM as exit code 143, though nothing went wrong.
                Runtime.getRuntime().halt(0);
            }));
            try (Progress progress = new Progress("Formatting the store")) {
                node.start(progress);
            }
            announce(config, node);
            node.awaitStop();
        }
    }

    private static void announce(Config config, Node node) {
        Layout layout = node.layout();
        InetAddress bound = config.listenAddress().getAddress();
        System.out.printf(
                Locale.ROOT,
                "Serving %s on %s:%d, with %,d blocks of %,d bytes on %s.%n",
                layout.scheme().name(),
                bound.getHostAddress(),
                node.port(),
                layout.geometry().capacity(),
                layout.geometry().blockSize(),
                config.backend().describe());
        System.out.println("The store learns the load and its timing, and "
                + layout.scheme().leaks() + ".");
        layout.scheme().caution(layout.fixed()).ifPresent(System.out::println);
        boolean usualHost = bound.isAnyLocalAddress() || bound.getHostAddress().equals("127.0.0.1");
        System.out.println("Try: redis-cli" + (usualHost ? "" : " -h " + bound.getHostAddress()) + " -p " + node.port()
                + (config.tls().identity() == null ? "" : " --tls")
                + (config.password().isEmpty() ? "" : " --askpass") + " set greeting hello");
    }
}
