package org.oblivium.proxy.command;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.oblivium.proxy.text.Text;
import org.oblivium.spi.SettingException;
import org.slf4j.LoggerFactory;

/**
 * What clients have changed outside the keyspace, such as settings and loaded scripts, as the commands that would change
 * it again. A leader passes them to its followers, so that they outlive it. Like the changes, they are in memory only.
 */
public final class SharedChanges {
    private static final String USERS = "users";

    private final Map<String, byte[][]> commands = new LinkedHashMap<>();
    private Consumer<byte[][]> listener = words -> {};

    SharedChanges() {}

    /** Notes a command that takes the place of any earlier one on the same subject. */
    public void keep(String subject, String... words) {
        commands.remove(subject);
        commands.put(subject, announce(words));
    }

    /** Notes all ACL users, which no command could set at once. */
    public void keepUsers(Users users) {
        keep(USERS, USERS, users.print());
    }

    void takeUsers(Users users, byte[][] words) {
        try {
            users.load(Text.of(words[1]));
            keepUsers(users);
        } catch (SettingException e) {
            LoggerFactory.getLogger(SharedChanges.class)
                    .warn("the leader's ACL users are not taken over: {}", e.getMessage());
        }
    }

    public void drop(String subject) {
        commands.remove(subject);
    }

    /** Passes on a command that a node which joins later need not run. */
    public byte[][] announce(String... words) {
        byte[][] command = Arrays.stream(words).map(Text::bytes).toArray(byte[][]::new);
        listener.accept(command);
        return command;
    }

    public Collection<byte[][]> all() {
        return Collections.unmodifiableCollection(commands.values());
    }

    public void listen(Consumer<byte[][]> newListener) {
        listener = newListener;
    }
}
