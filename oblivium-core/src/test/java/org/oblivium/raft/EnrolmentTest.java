package org.oblivium.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.oblivium.crypto.KeyRing;
import org.oblivium.crypto.MasterKey;
import org.oblivium.io.Failure;
import org.oblivium.journal.Journal;
import org.oblivium.journal.State;

/** Real Raft nodes in one process found a group, change its leader and its members, and keep its commits. */
class EnrolmentTest {
    private static final Duration ELECTION_TIMEOUT = Duration.ofMillis(1000);

    private final List<Peer> peers = List.of(Member.peer("a"), Member.peer("b"), Member.peer("c"));
    private final List<Node> nodes = new ArrayList<>();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        nodes.forEach(Node::close);
    }

    /** The stages share one group, because founding it takes an election. */
    @Test
    void aGroupKeepsItsCommitThroughEachChangeOfMembers() {
        startAll();
        commitOneValue();
        aMemberThatLostItsDiskJoinsAsANewOne();
        aFormerLeaderCannotCommitAndIsToldOfItsRemoval();
    }

    private void aFormerLeaderCannotCommitAndIsToldOfItsRemoval() {
        Node first = leader();
        Journal old = first.group.journal(first.group.leadingTerm());
        Node second = other(first);
        assertThatThrownBy(() -> first.group.remove(first.group.self().id()))
                .hasMessageContaining("transfer the leadership first");

        first.group.transfer(second.group.self().id());
        Member.until(() -> !old.writable() && leader() != first);
        assertThatThrownBy(() -> old.commit(List.of())).isInstanceOf(Failure.class);
        assertThat(leader().values()).isEqualTo(1);

        leader().group.remove(first.group.self().id());
        Member.until(first.end::isDone);
        assertThat(first.end).isCompletedWithValue("removed");
        assertThat(leader().group.members()).hasSize(2).doesNotContain(first.group.self());
    }

    private void aMemberThatLostItsDiskJoinsAsANewOne() {
        Node lost = other(leader());
        nodes.remove(lost);
        lost.close();

        Node again = start(lost.group.self(), "empty", Member.KEYS);
        Member.until(() -> again.enrolment.enrolled() && again.values() == 1);
        assertThat(again.importedKeys)
                .as("it joined as a new member, and was given the keys")
                .isTrue();
        // Ratis refuses a transfer until the change of members is complete, which a later commit shows.
        commitOneValue();
        assertThat(leader().group.members()).isEqualTo(peers);
    }

    @Test
    void aNewNodeWithAnotherMasterKeyFails() {
        try (Member b = new Member(peers.get(1), peers, folder.resolve("b"), Duration.ofMinutes(10));
                Member c = new Member(peers.get(2), peers, folder.resolve("c"), Duration.ofMinutes(10))) {
            Node stranger = start(peers.get(0), "a", new KeyRing(MasterKey.generate(new SplittableRandom(2))));
            Member.until(stranger.end::isDone);
            assertThatThrownBy(stranger.end::join).hasMessageContaining(Pipes.ANOTHER_KEY);
            assertThat(List.of(stranger.group, b.group, c.group)).noneMatch(Group::begun);
        }
    }

    private void startAll() {
        peers.forEach(peer -> start(peer, peer.id(), Member.KEYS));
        Member.until(() -> nodes.stream().allMatch(node -> node.enrolment.enrolled()));
    }

    private Node start(Peer self, String subfolder, KeyRing keys) {
        Node node = new Node(self, peers, folder.resolve(subfolder).resolve("raft"), keys);
        nodes.add(node);
        return node;
    }

    private Node leader() {
        List<Node> leaders = new ArrayList<>();
        Member.until(() -> leaders.addAll(nodes.stream()
                .filter(node -> node.group.leadingTerm() != Group.NOT_LEADING)
                .toList()));
        return leaders.get(0);
    }

    private Node other(Node node) {
        return nodes.get((nodes.indexOf(node) + 1) % nodes.size());
    }

    private void commitOneValue() {
        Group group = leader().group;
        Journal journal = group.journal(group.leadingTerm());
        State state = journal.recover();
        state.front().bytes(Member.TABLE).put(0, new byte[] {1});
        journal.commit(state.takeChanges());
        Member.until(() -> nodes.stream().allMatch(node -> node.values() == 1));
    }

    private static final class Node implements Enrolment.Owner, AutoCloseable {
        final CompletableFuture<String> end = new CompletableFuture<>();
        final Group group;
        final Enrolment enrolment;
        volatile boolean importedKeys;
        private final Pipes pipes;
        private final RaftNode raft;

        Node(Peer self, List<Peer> peers, Path folder, KeyRing keys) {
            pipes = new Pipes(keys, List.of());
            raft = new RaftNode(
                    new RaftNode.Setup(self, folder, keys, 1L << 30, ELECTION_TIMEOUT, end::completeExceptionally),
                    pipes);
            group = raft.group("test");
            enrolment = new Enrolment(group, pipes, peers, this);
        }

        int values() {
            return group.committed().front().bytes(Member.TABLE).size();
        }

        @Override
        public boolean hasLoneJournal() {
            return false;
        }

        @Override
        public boolean storeIsUnused() {
            return true;
        }

        @Override
        public byte[] exportKeys() {
            return new byte[0];
        }

        @Override
        public void importKeys(byte[] exported) {
            importedKeys = true;
        }

        @Override
        public void removed() {
            end.complete("removed");
        }

        @Override
        public void failed(RuntimeException failure) {
            end.completeExceptionally(failure);
        }

        @Override
        public void close() {
            enrolment.close();
            pipes.close();
            raft.close();
        }
    }
}
