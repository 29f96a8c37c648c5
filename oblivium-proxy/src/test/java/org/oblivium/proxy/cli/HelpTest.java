package org.oblivium.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class HelpTest {
    @Test
    void everySubCommandHasAnExampleThatParses() {
        Map<String, CommandLine> commands = new CommandLine(Main.class).getSubcommands();
        assertThat(commands).containsKeys("serve", "import");
        commands.forEach((name, command) -> {
            String footer =
                    String.join("%n", command.getCommandSpec().usageMessage().footer());
            assertThat(footer).contains("Example: oblivium " + name);
            String example = footer.split("Example: oblivium ")[1].split("%n| [>|] ")[0];
            assertThat(new CommandLine(Main.class)
                            .parseArgs(example.split(" +"))
                            .subcommand()
                            .commandSpec()
                            .name())
                    .isEqualTo(name);
        });
    }
}
