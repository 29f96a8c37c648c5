package org.oblivium.proxy.relay;

import static java.util.Objects.requireNonNull;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.oblivium.io.Failure;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.oblivium.proxy.command.Users;
import org.oblivium.proxy.text.Text;

/**
 * A group's users as its journal holds them, and the rules by which the members' own settings change them.
 *
 * <p>The record decides who gets in. A member's settings count only when they have been <i>edited</i>: they describe
 * other users than the member last reported, and also none that the group has taken from a file since. So a file that
 * is merely old, because its node was down or cannot write it, never brings a user back, and an edit that reaches the
 * nodes one by one is applied once. The default user and the others are judged apart, so that editing the file does not
 * undo {@code CONFIG SET requirepass}, and a new {@code requirepass} does not undo {@code ACL DELUSER}.
 *
 * <p>A user that a command made and no file names is dropped when a process that started later leads. As in Redis, such a
 * user does not outlive a restart. Every other change by a command stays, since it may have taken a right away.
 */
final class UserRecord {
    static final String TABLE = "relay/users";

    private static final int VERSION = 1;
    private static final int MAX_MEMBERS = 64;
    private static final int MAX_KNOWN_VERSIONS = 256;

    /** Each user's line of an ACL file, by name. */
    private SortedMap<String, String> users;

    /** For each user that no file has held, the tick at which a command made it. */
    private final Map<String, Long> unsaved = new TreeMap<>();

    private final Map<String, Member> members = new TreeMap<>();

    /** A logical clock that orders starts of members, changes of users, and saves. */
    private long tick;

    /** The tick of the last {@code ACL SAVE}. */
    private long lastSave;

    /** The text that the last {@code ACL SAVE} wrote. It is kept until every member has written it too. */
    private String savedText = "";

    /** What the group knows of one member's settings. */
    private static final class Member {
        final Versions defaultUser = new Versions();
        final Versions otherUsers = new Versions();
        long incarnation;
        long startTick;
        boolean owesSave;
    }

    /** The fingerprint that a member last reported, and then those that the group has taken from files since. */
    private static final class Versions {
        final List<String> known = new ArrayList<>();

        /** Takes a member's present fingerprint, and returns whether it comes from an edit. */
        boolean report(String fingerprint) {
            int place = known.lastIndexOf(fingerprint);
            boolean edited = place < 0 && !known.isEmpty();
            known.subList(0, place < 0 ? known.size() : place).clear();
            if (place < 0) {
                known.add(fingerprint);
            }
            return edited;
        }

        void add(String fingerprint) {
            if (known.isEmpty() || !known.get(known.size() - 1).equals(fingerprint)) {
                known.add(fingerprint);
            }
            if (known.size() > MAX_KNOWN_VERSIONS) {
                known.remove(1);
            }
        }
    }

    /** The first record of a group. The leader's settings win over the users that it has in memory, where they say anything. */
    UserRecord(String inMemory, UserReport leader) {
        users = parse(inMemory);
        if (leader.hasFile()) {
            takeOtherUsers(leader);
        }
        if (!isOpen(parse(leader.users()))) {
            takeDefaultUser(leader);
        }
    }

    UserRecord(byte[] stored) {
        Unpacker in = new Unpacker(stored);
        Failure.checkVersion("the record of users in the journal", in.integer(), VERSION);
        users = parse(in.text());
        tick = in.number();
        lastSave = in.number();
        savedText = in.text();
        for (int left = in.integer(); left > 0; left--) {
            unsaved.put(in.text(), in.number());
        }
        for (int left = in.integer(); left > 0; left--) {
            Member member = new Member();
            members.put(in.text(), member);
            member.incarnation = in.number();
            member.startTick = in.number();
            member.owesSave = in.flag();
            member.defaultUser.known.addAll(in.list(Unpacker::text));
            member.otherUsers.known.addAll(in.list(Unpacker::text));
        }
    }

    byte[] encode() {
        boolean owed = members.values().stream().anyMatch(member -> member.owesSave);
        return new Packer()
                .number(VERSION)
                .text(users())
                .number(tick)
                .number(lastSave)
                .text(owed ? savedText : "")
                .list(unsaved.entrySet(), (out, user) -> out.text(user.getKey()).number(user.getValue()))
                .list(
                        members.entrySet(),
                        (out, member) -> out.text(member.getKey())
                                .number(member.getValue().incarnation)
                                .number(member.getValue().startTick)
                                .flag(member.getValue().owesSave)
                                .list(member.getValue().defaultUser.known, Packer::text)
                                .list(member.getValue().otherUsers.known, Packer::text))
                .toBytes();
    }

    /** The users in force, as the text of an ACL file. */
    String users() {
        return print(users);
    }

    /** Replaces the users with those that commands have produced. */
    void change(String text) {
        change(text, ++tick);
    }

    /** Replaces the users with those of a leader that kept no record. Its commands count as older than this process. */
    void inherit(String text) {
        change(text, 0);
    }

    private void change(String text, long when) {
        SortedMap<String, String> changed = parse(text);
        changed.keySet().stream().filter(name -> !users.containsKey(name)).forEach(name -> unsaved.put(name, when));
        unsaved.keySet().retainAll(changed.keySet());
        users = changed;
    }

    /**
     * Notes that the leader's file has just been read or written. {@code text} has the users in force, which differ
     * from the file if a later command of the same transaction changed them.
     */
    void matchFile(String text, Origin leader, UserReport report) {
        users = parse(report.users());
        unsaved.clear();
        change(text);
        Member member = member(leader);
        member.defaultUser.report(defaultFingerprint(report));
        member.otherUsers.report(othersFingerprint(report));
        for (Member each : members.values()) {
            each.defaultUser.add(defaultFingerprint(report));
            each.otherUsers.add(othersFingerprint(report));
            each.owesSave = false;
        }
    }

    /** Notes that every member except the leader has yet to write this text to its file. */
    void requestSave(String text, Origin leader) {
        lastSave = ++tick;
        savedText = text;
        members.forEach((name, member) -> member.owesSave = !name.equals(leader.node()));
    }

    boolean owesSave(Origin origin) {
        Member member = members.get(origin.node());
        return member != null && member.owesSave;
    }

    long lastSave() {
        return lastSave;
    }

    String savedText() {
        return savedText;
    }

    /** Takes a member's settings, and applies them if they have been edited. A new member's never count as edited. */
    void report(Origin origin, UserReport report) {
        Member member = member(origin);
        boolean justSaved = member.owesSave && report.lastSave() == lastSave;
        member.owesSave &= report.hasFile() && !justSaved;
        boolean defaultEdited = member.defaultUser.report(defaultFingerprint(report)) && !justSaved;
        boolean othersEdited =
                member.otherUsers.report(report.hasFile() ? othersFingerprint(report) : "") && !justSaved;
        if (defaultEdited || (report.exposed() && isOpen(users))) {
            takeDefaultUser(report);
        }
        // A node that has lost its aclfile setting says nothing about the other users.
        if (othersEdited && report.hasFile()) {
            takeOtherUsers(report);
        }
    }

    /** Drops the users that commands made before the leader's process started, unless its file names them. */
    void dropUnsaved(Origin leader, UserReport report) {
        long started = member(leader).startTick;
        SortedMap<String, String> named = parse(report.users());
        if (report.hasFile()) {
            unsaved.forEach((name, made) -> {
                if (made < started && !named.containsKey(name)) {
                    users.remove(name);
                }
            });
            unsaved.keySet().retainAll(users.keySet());
        }
    }

    /** The names of the users that a member's settings describe otherwise than they are, or leave out. */
    List<String> differences(UserReport report) {
        SortedMap<String, String> described = parse(report.users());
        TreeSet<String> names = new TreeSet<>(described.keySet());
        if (report.hasFile()) {
            names.addAll(users.keySet());
        }
        return names.stream()
                .filter(name -> !Objects.equals(described.get(name), users.get(name)))
                .toList();
    }

    private Member member(Origin origin) {
        Member member = members.computeIfAbsent(origin.node(), unused -> new Member());
        if (member.startTick == 0 || member.incarnation != origin.incarnation()) {
            member.incarnation = origin.incarnation();
            member.startTick = ++tick;
        }
        if (members.size() > MAX_MEMBERS) {
            members.values()
                    .remove(Collections.min(members.values(), Comparator.comparingLong(each -> each.startTick)));
        }
        return member;
    }

    private void takeDefaultUser(UserReport report) {
        users.put(Users.DEFAULT, defaultLine(parse(report.users())));
        for (Member member : members.values()) {
            member.defaultUser.add(defaultFingerprint(report));
            member.owesSave = false;
        }
    }

    private void takeOtherUsers(UserReport report) {
        String defaultUser = defaultLine(users);
        users = parse(report.users());
        users.put(Users.DEFAULT, defaultUser);
        unsaved.clear();
        String fingerprint = othersFingerprint(report);
        for (Member member : members.values()) {
            member.otherUsers.add(fingerprint);
            member.owesSave = false;
        }
    }

    private static boolean isOpen(SortedMap<String, String> lines) {
        return defaultLine(lines).startsWith("user " + Users.DEFAULT + " on nopass");
    }

    private static String defaultLine(SortedMap<String, String> lines) {
        return requireNonNull(lines.get(Users.DEFAULT));
    }

    private static String defaultFingerprint(UserReport report) {
        return fingerprint(defaultLine(parse(report.users())));
    }

    private static String othersFingerprint(UserReport report) {
        SortedMap<String, String> others = parse(report.users());
        others.remove(Users.DEFAULT);
        return fingerprint(print(others));
    }

    private static String fingerprint(String text) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(Text.bytes(text)), 0, 16);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private static SortedMap<String, String> parse(String text) {
        SortedMap<String, String> lines = new TreeMap<>();
        text.lines().forEach(line -> lines.put(line.split(" ", 3)[1], line));
        return lines;
    }

    private static String print(SortedMap<String, String> lines) {
        StringBuilder text = new StringBuilder();
        lines.values().forEach(line -> text.append(line).append('\n'));
        return text.toString();
    }
}
