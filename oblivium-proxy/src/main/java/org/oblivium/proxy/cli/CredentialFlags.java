package org.oblivium.proxy.cli;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.oblivium.proxy.config.Credentials;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.config.Sources;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Gives a sub-command some of {@code serve}'s settings for secrets and certificates, as flags and as variables. */
abstract class CredentialFlags implements IModelTransformer {
    private final List<Option> options;

    CredentialFlags(Option... options) {
        this.options = List.of(options);
    }

    @Override
    public CommandSpec transform(CommandSpec command) {
        options.forEach(option -> command.addOption(OptionSpec.builder("--" + option.word())
                .type(String.class)
                .paramLabel(option.label())
                .description(option.description())
                .build()));
        return command;
    }

    Credentials read(CommandSpec command) {
        Map<String, String> given = new HashMap<>();
        for (Option option : options) {
            String flag = command.findOption(option.word()).getValue();
            given.put(option.word(), flag == null ? Sources.variable(option.word()) : flag);
        }
        return new Credentials(given);
    }
}
