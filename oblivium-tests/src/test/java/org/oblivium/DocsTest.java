package org.oblivium;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.oblivium.harness.Proxy;
import org.oblivium.proxy.command.Command;
import org.oblivium.proxy.command.CommandTable;
import org.oblivium.proxy.config.Option;
import org.oblivium.proxy.family.Families;
import org.oblivium.spi.SchemeProvider;

/** The docs' generated tables match the code, and their links lead somewhere. */
class DocsTest {
    private static final Path DOCS = Proxy.ROOT.resolve("docs");

    @Test
    void theListOfCommandsIsTheTables() throws IOException {
        CommandTable table = Families.table();
        Map<String, List<Command>> groups = table.topLevel().stream()
                .sorted(Comparator.comparing(Command::name))
                .collect(Collectors.groupingBy(Command::group, TreeMap::new, Collectors.toList()));
        StringBuilder rows = new StringBuilder("| Group | Commands |\n|---|---|\n");
        groups.forEach((group, commands) -> rows.append("| " + group + " | "
                + commands.stream().map(command -> describe(table, command)).collect(Collectors.joining(", "))
                + " |\n"));
        checkGenerated("commands.md", rows.toString());
    }

    @Test
    void theListOfSettingsIsTheOptions() throws IOException {
        StringBuilder rows = new StringBuilder("| Setting | Default | Meaning |\n|---|---|---|\n");
        for (Option option : Option.values()) {
            String fallback = option.fallback().isEmpty() ? "" : "`" + option.fallback() + "`";
            fallback +=
                    option.label().endsWith("SECONDS") ? " " + option.label().toLowerCase(Locale.ROOT) : "";
            rows.append("| `" + option.word() + "` | " + fallback + " | " + option.description() + " |\n");
        }
        checkGenerated("settings.md", rows.toString());
    }

    @Test
    void everySchemeIsInTheReadmeAndItsSettingsAreOnItsPage() throws IOException {
        for (SchemeProvider scheme : SchemeProvider.installed().values()) {
            assertThat(Proxy.ROOT.resolve("README.md")).content().contains("`" + scheme.name() + "`");
            for (String setting : scheme.settingNames()) {
                assertThat(DOCS.resolve("schemes/" + scheme.name() + ".md"))
                        .content()
                        .contains("`" + setting + "`");
            }
        }
    }

    @Test
    void linksLeadSomewhere() throws IOException {
        try (Stream<Path> files = Stream.concat(Files.walk(DOCS), Stream.of(Proxy.ROOT.resolve("README.md")))) {
            for (Path page :
                    files.filter(file -> file.toString().endsWith(".md")).toList()) {
                Pattern.compile("]\\(([\\w./-]+)[)#]")
                        .matcher(Files.readString(page))
                        .results()
                        .forEach(link -> assertThat(page.resolveSibling(link.group(1)))
                                .as("a link in %s", page)
                                .exists());
            }
        }
    }

    private static String describe(CommandTable table, Command command) {
        String subcommands = table.subcommands(command.name()).stream()
                .map(sub -> sub.name().substring(command.name().length() + 1))
                .sorted()
                .collect(Collectors.joining(", "));
        return "`" + command.name().toUpperCase(Locale.ROOT) + "`"
                + (subcommands.isEmpty() ? "" : " (" + subcommands + ")");
    }

    private static void checkGenerated(String name, String rows) throws IOException {
        Path page = DOCS.resolve(name);
        String text = Files.readString(page);
        String current = text.replaceFirst(
                "(?s)(<!-- generated [^\n]*\n).*?(<!-- end -->)", "$1\n" + Matcher.quoteReplacement(rows) + "\n$2");
        if (System.getProperty("oblivium.rewrite") != null) {
            Files.writeString(page, current);
        }
        assertThat(page)
                .content()
                .as("rewrite it with -Doblivium.rewrite")
                .contains(rows)
                .isEqualTo(current);
    }
}
