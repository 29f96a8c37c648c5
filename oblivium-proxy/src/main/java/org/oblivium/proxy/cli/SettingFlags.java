package org.oblivium.proxy.cli;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.config.Sources;
import org.oblivium.spi.SchemeProvider;
import picocli.CommandLine;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;

/** The flags of a sub-command that takes {@code serve}'s settings. The command must name {@link Added} as its transformer. */
final class SettingFlags {
    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec spec;

    @CommandLine.Option(
            names = "--config",
            paramLabel = "FILE",
            description = "A settings file in the style of redis.conf.")
    private @Nullable Path file;

    @CommandLine.Option(names = "--set", paramLabel = "NAME=VALUE", description = "Any setting, a scheme's included.")
    private Map<String, String> assignments = new LinkedHashMap<>();

    /** Adds a flag for each setting. A scheme's flags are described on its page of the docs, and not in the help. */
    static final class Added implements IModelTransformer {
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

    /** The settings from the file, the environment and the flags. */
    Map<String, String> gather() {
        Map<String, String> flags = new LinkedHashMap<>(assignments);
        for (String name : Sources.knownNames()) {
            String value = requireNonNull(spec).findOption(name).getValue();
            if (value != null) {
                flags.put(name, value);
            }
        }
        return Sources.gather(file, System.getenv(), flags);
    }
}
