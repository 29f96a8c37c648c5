package org.oblivium.proxy.command;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.proxy.command.Command.Handler;
import org.oblivium.proxy.command.Command.Keys;
import org.oblivium.proxy.command.Command.Kind;
import org.oblivium.proxy.command.internal.Flag;
import org.oblivium.proxy.command.internal.Flags;
import org.oblivium.proxy.keyspace.Refusal;
import org.oblivium.proxy.text.Text;

/** Every command, by name. Dispatch, {@code COMMAND} and the list in the docs all come from here. */
public final class CommandTable {
    private static final int QUOTED_BYTES = 128;

    private final Map<String, Command> commands = new LinkedHashMap<>();

    /**
     * A row's flags in typed form and as words. A row given as text may have words with no typed form, which clients
     * are still told.
     */
    private record Declared(Flags typed, List<String> words, List<String> categories) {
        static Declared of(Flags typed) {
            return new Declared(typed, typed.flagWords(), typed.categoryWords());
        }

        static Declared parse(String text) {
            List<String> all = Arrays.stream(text.split(" "))
                    .filter(word -> !word.isEmpty())
                    .toList();
            List<String> words =
                    all.stream().filter(word -> !word.startsWith("@")).toList();
            List<String> categories = all.stream()
                    .filter(word -> word.startsWith("@"))
                    .map(word -> word.substring(1))
                    .toList();
            return new Declared(Flags.parse(words, categories), words, categories);
        }

        Declared and(Declared more) {
            return new Declared(
                    typed.and(more.typed),
                    Stream.concat(words.stream(), more.words.stream()).toList(),
                    Stream.concat(categories.stream(), more.categories.stream()).toList());
        }
    }

    /**
     * Adds one family's rows. Each method has a second form that takes flags as text, in Redis's spelling, where a word
     * that starts with {@code @} is an ACL category.
     */
    public final class Family {
        private final String group;
        private final Declared shared;

        private Family(String group, Declared shared) {
            this.group = group;
            this.shared = shared;
        }

        /** Adds a command of the kind {@link Kind#DATA}. */
        public void data(String name, int arity, Flags flags, Keys keys, Handler handler) {
            add(name, arity, flags, keys, Kind.DATA, handler);
        }

        /** Adds a command of the kind {@link Kind#LOCAL}. */
        public void local(String name, int arity, Flags flags, Handler handler) {
            add(name, arity, flags, Keys.NONE, Kind.LOCAL, handler);
        }

        /** Adds a command of the kind {@link Kind#SESSION}. */
        public void session(String name, int arity, Flags flags, Handler handler) {
            add(name, arity, flags, Keys.NONE, Kind.SESSION, handler);
        }

        /** Adds a command of the kind {@link Kind#SETTLED}. */
        public void settled(String name, int arity, Flags flags, Handler handler) {
            add(name, arity, flags, Keys.NONE, Kind.SETTLED, handler);
        }

        public void data(String name, int arity, String flags, Keys keys, Handler handler) {
            add(name, arity, flags, keys, Kind.DATA, handler);
        }

        public void local(String name, int arity, String flags, Handler handler) {
            add(name, arity, flags, Keys.NONE, Kind.LOCAL, handler);
        }

        public void session(String name, int arity, String flags, Handler handler) {
            add(name, arity, flags, Keys.NONE, Kind.SESSION, handler);
        }

        public void settled(String name, int arity, String flags, Handler handler) {
            add(name, arity, flags, Keys.NONE, Kind.SETTLED, handler);
        }

        /** A command that only has sub-commands. It gets a {@code HELP} that lists them. */
        public void container(String name) {
            commands.put(name, new Command(name, group, -2, List.of(), List.of(), Keys.NONE, Kind.LOCAL, null));
            help(name);
        }

        public void help(String name) {
            local(name + "|help", 2, Flags.flags(Flag.LOADING, Flag.STALE), call -> {
                List<Reply> lines = new ArrayList<>();
                lines.add(new Reply.Status(name.toUpperCase(Locale.ROOT) + " takes these sub-commands:"));
                subcommands(name)
                        .forEach(sub -> lines.add(new Reply.Status(
                                sub.name().substring(name.length() + 1).toUpperCase(Locale.ROOT))));
                return Reply.array(lines);
            });
        }

        public void add(String name, int arity, Flags flags, Keys keys, Kind kind, Handler handler) {
            put(name, arity, Declared.of(flags).and(shared), keys, kind, handler);
        }

        public void add(String name, int arity, String flags, Keys keys, Kind kind, Handler handler) {
            put(name, arity, Declared.parse(flags).and(shared), keys, kind, handler);
        }

        private void put(String name, int arity, Declared flags, Keys keys, Kind kind, Handler handler) {
            Command command = new Command(
                    name, group, arity, flags.words(), flags.categories(), keys, kind, handler, flags.typed());
            if (commands.put(name, command) != null) {
                throw new IllegalArgumentException(name + " is in the table twice");
            }
        }
    }

    /** {@code shared} is added to the flags of each of the family's rows. */
    public Family family(String group, Flags shared) {
        return new Family(group, Declared.of(shared));
    }

    /** Starts a family whose shared flags are given as text. */
    public Family family(String group, String shared) {
        return new Family(group, Declared.parse(shared));
    }

    /** Commands and sub-commands. */
    public Collection<Command> all() {
        return Collections.unmodifiableCollection(commands.values());
    }

    public List<Command> topLevel() {
        return commands.values().stream()
                .filter(command -> !command.name().contains("|"))
                .toList();
    }

    public List<Command> subcommands(String parent) {
        return commands.values().stream()
                .filter(command -> command.name().startsWith(parent + "|"))
                .toList();
    }

    public @Nullable Command named(String name) {
        return commands.get(name);
    }

    /** The row for these words, whatever their count, or null. */
    public @Nullable Command find(byte[][] words) {
        if (words[0].length > QUOTED_BYTES) {
            return null;
        }
        String name = Text.lower(words[0]);
        Command command = name.contains("|") ? null : commands.get(name);
        if (command == null || words.length == 1 || command.keys().any() || !commands.containsKey(name + "|help")) {
            return command;
        }
        return words[1].length > QUOTED_BYTES ? null : commands.get(name + "|" + Text.lower(words[1]));
    }

    /**
     * The row that can run these words.
     *
     * @throws Refusal if there is none, or their count is wrong
     */
    public Command resolve(byte[][] words) {
        Command command = find(words);
        if (command == null) {
            throw unknown(words);
        }
        if (!command.accepts(words.length)) {
            throw Errors.arity(command.name());
        }
        return command;
    }

    private Refusal unknown(byte[][] words) {
        String name = Text.quoted(words[0], QUOTED_BYTES);
        if (words.length > 1 && find(new byte[][] {words[0]}) != null) {
            return Errors.err("unknown subcommand '" + Text.quoted(words[1], QUOTED_BYTES) + "'. Try "
                    + name.toUpperCase(Locale.ROOT) + " HELP.");
        }
        StringBuilder arguments = new StringBuilder();
        for (int i = 1; i < words.length && arguments.length() < QUOTED_BYTES; i++) {
            String word = Text.quoted(words[i], QUOTED_BYTES - arguments.length());
            arguments.append('\'').append(word).append("' ");
        }
        return Errors.err("unknown command '" + name + "', with args beginning with: " + arguments);
    }
}
