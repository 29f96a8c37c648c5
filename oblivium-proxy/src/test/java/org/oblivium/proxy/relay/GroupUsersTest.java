package org.oblivium.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.proxy.relay.SimulatedGroup.Client;
import org.oblivium.proxy.relay.SimulatedGroup.Member;

/** Who gets into a group, through commands, edited files, restarts and changes of leader. A password is its user's name. */
class GroupUsersTest {
    private static final List<String> NAMES = List.of("ann", "bob", "cat", "dan");

    private SimulatedGroup group;
    private Member a;
    private Member b;
    private Member c;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        group = new SimulatedGroup(folder);
        a = group.members.get(0);
        b = group.members.get(1);
        c = group.members.get(2);
        writeAll("ann", "bob");
        group.restartAll(a);
    }

    @Test
    void aUserThatNoFileNamesOutlivesAChangeOfLeaderButNoRestart() {
        create("cat");
        group.elect(b);
        assertThat(admitted()).containsExactly("ann", "bob", "cat");
        group.restartOneByOne();
        assertThat(admitted()).containsExactly("ann", "bob");
        create("dan");
        group.restartAll(c);
        assertThat(admitted()).containsExactly("ann", "bob");
    }

    @Test
    void aLaterChangeDoesNotKeepAnUnsavedUserAlive() {
        create("cat");
        restart(b);
        create("dan");
        group.elect(b);
        assertThat(admitted()).containsExactly("ann", "bob", "dan");
    }

    @Test
    void anEditTakesEffectWhenItsNodeStartsAndOlderFilesDoNotUndoIt() throws IOException {
        Client bob = c.connect();
        bob.call("AUTH bob bob; SUBSCRIBE news");
        write(b, "ann", "cat");
        restart(b);
        assertThat(admitted()).containsExactly("ann", "cat");
        assertThat(a.call("PUBLISH news x")).containsExactly("0");
        group.restartAll(c);
        assertThat(admitted()).containsExactly("ann", "cat");
    }

    @Test
    void anEditThatReachesTheNodesOneByOneIsAppliedOnceAndCanBeTakenBack() throws IOException {
        writeAll("ann", "bob", "cat");
        restart(b);
        a.call("ACL DELUSER bob");
        group.elect(b);
        group.restartOneByOne();
        assertThat(admitted()).containsExactly("ann", "cat");
        writeAll("ann", "bob");
        group.restartOneByOne();
        assertThat(admitted()).containsExactly("ann", "bob");
    }

    @Test
    void saveReachesEveryFileAlsoOfANodeThatWasDown() throws IOException {
        c.stop();
        create("cat");
        assertThat(b.call("ACL DELUSER bob; ACL SAVE")).containsExactly("1", "OK");
        assertThat(b.file).content().contains("user cat").doesNotContain("bob");
        a.call("ACL DELUSER ann");
        group.restartAll(c);
        assertThat(admitted()).containsExactly("cat");
        assertThat(c.file).hasSameTextualContentAs(a.file);

        writeAll("ann", "bob");
        group.restartOneByOne();
        assertThat(admitted()).as("the first files, put back").containsExactly("ann", "bob");
    }

    @Test
    void aFileThatCannotBeWrittenBringsNobodyBack() throws IOException {
        String draft = ".b.acl." + ProcessHandle.current().pid() + ".new";
        Files.createDirectories(b.file.resolveSibling(draft).resolve("in the way"));
        a.call("ACL DELUSER bob; ACL SAVE");
        assertThat(b.file).content().contains("bob");
        group.restartAll(b);
        assertThat(admitted()).containsExactly("ann");
    }

    @Test
    void whatTakesARightAwayNeedsNoSave() {
        a.call("ACL DELUSER bob; ACL SETUSER ann off");
        group.restartAll(b);
        assertThat(admitted()).isEmpty();
        assertThat(c.call("ACL LOAD")).containsExactly("OK");
        assertThat(admitted()).containsExactly("ann", "bob");
    }

    @Test
    void loadFindsAnEditOnAFollower() throws IOException {
        write(c, "ann");
        c.call("ACL LOAD");
        assertThat(admitted()).containsExactly("ann");
    }

    @Test
    void aUserMadeAfterASaveInTheSameTransactionIsUnsaved() {
        a.call("MULTI; ACL DELUSER bob; ACL SAVE; ACL SETUSER cat on >cat ~* +@all; EXEC");
        assertThat(admitted()).containsExactly("ann", "cat");
        group.restartAll(b);
        assertThat(admitted()).containsExactly("ann");
    }

    @Test
    void theDefaultUsersPasswordAndTheFileChangeApart() throws IOException {
        a.call("CONFIG SET requirepass first");
        writeAll("cat");
        group.restartAll(b);
        assertThat(c.call("GET k; AUTH first; ACL DELUSER cat"))
                .containsExactly("-NOAUTH Authentication required.", "OK", "1");
        group.members.forEach(member -> member.settings.put("requirepass", "second"));
        group.restartOneByOne();
        assertThat(c.call("AUTH first").get(0)).startsWith("-WRONGPASS");
        assertThat(c.call("AUTH second; ACL USERS")).containsExactly("OK", "[default]");
    }

    @Test
    void withoutFilesTheJournalAloneKeepsTheUsers() {
        group.members.forEach(member -> member.settings.clear());
        group.restartAll(a);
        create("cat");
        a.call("ACL DELUSER bob");
        group.restartAll(b);
        assertThat(admitted()).containsExactly("ann", "cat");
    }

    @Test
    void aMemberThatOtherMachinesCanReachNeverServesAnOpenGroup() {
        b.settings.put("requirepass", "door");
        restart(b);
        a.call("AUTH door; CONFIG SET requirepass ''");
        b.exposed = true;
        restart(b);
        assertThat(b.call("GET k")).containsExactly("-NOAUTH Authentication required.");
    }

    @Test
    void aChangeIsAnsweredOnlyOnceItIsCommitted() {
        Client operator = b.connect().send("ACL DELUSER bob");
        group.deliver();
        assertThat(operator.socket.replies).isEmpty();
        group.elect(c);
        assertThat(operator.socket.replies).containsExactly("1");
        assertThat(admitted()).containsExactly("ann");
    }

    @Test
    void aSubscriberWhoseUserWasDeletedWhileItsNodeWasAwayHearsNothing() {
        c.connect().call("AUTH bob bob; SUBSCRIBE news");
        c.cutOff = true;
        group.elect(a);
        a.call("ACL DELUSER bob");
        c.cutOff = false;
        group.elect(a);
        assertThat(a.call("PUBLISH news x")).containsExactly("0");
    }

    @Test
    void anOpenTransactionIsNotRunPiecemealByALeaderThatForbidsIt() {
        b.connect().call("AUTH bob bob; MULTI; SET k 1");
        a.call("ACL SETUSER bob -multi");
        group.elect(c);
        assertThat(a.call("GET k")).containsExactly("nil");
    }

    @Test
    void aShardThatRefusesMultiRunsNoneOfTheCommandsBehindIt() {
        a.sharded = true;
        a.call("ACL SETUSER bob -multi");
        assertThat(b.call("AUTH bob bob; MULTI; SET k 1; EXEC; GET k"))
                .endsWith("-EXECABORT Transaction discarded because of previous errors.", "nil");
    }

    @Test
    void followersKnowWhenTheLeadersStoreIsDown() {
        a.scheduler.interrupt("ERR the store has not answered for 5 s");
        group.settle();
        restart(c);
        assertThat(group.members).allMatch(member -> member.uplink.led() && !member.uplink.ready());
        assertThat(b.call("ACL DELUSER bob").get(0)).startsWith("-ERR the store");
        a.scheduler.resume();
        group.settle();
        assertThat(group.members).allMatch(member -> member.uplink.ready());
    }

    private void create(String name) {
        assertThat(b.call("ACL SETUSER " + name + " on >" + name + " ~* +@all")).containsExactly("OK");
    }

    private void restart(Member follower) {
        follower.stop();
        follower.start();
        group.settle();
    }

    /** The users who can log in and read, which must be the same through every member. */
    private List<String> admitted() {
        List<List<String>> through = group.members.stream()
                .map(member -> NAMES.stream()
                        .filter(name -> member.call("AUTH " + name + " " + name + "; GET k")
                                .equals(List.of("OK", "nil")))
                        .toList())
                .distinct()
                .toList();
        assertThat(through).hasSize(1);
        return through.get(0);
    }

    private void writeAll(String... names) throws IOException {
        for (Member member : group.members) {
            write(member, names);
        }
    }

    private static void write(Member member, String... names) throws IOException {
        Files.writeString(
                member.file,
                Stream.of(names)
                        .map(name -> "user " + name + " on >" + name + " ~* &* +@all\n")
                        .collect(Collectors.joining()));
    }
}
