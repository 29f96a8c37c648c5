package org.oblivium.proxy.node;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.oblivium.crypto.KeyRing;
import org.oblivium.io.Failure;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.oblivium.journal.Journal;
import org.oblivium.proxy.command.Fields;
import org.oblivium.proxy.command.Reply;
import org.oblivium.proxy.config.Config;
import org.oblivium.proxy.config.ShardRole;
import org.oblivium.proxy.state.Charter;
import org.oblivium.proxy.state.Generation;
import org.oblivium.raft.Enrolment;
import org.oblivium.raft.Group;
import org.oblivium.raft.Peer;
import org.oblivium.raft.Pipes;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This node's membership of one Raft group: joining it, its meters, and the operators' {@code cluster} commands. */
final class Membership implements Enrolment.Owner, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);

    private final NodeContext node;
    private final Config config;
    private final Pipes pipes;
    private final Group group;
    private final Enrolment enrolment;

    /**
     * {@code config} holds the settings of this group, with its own peers and store, and not those of the whole node.
     */
    Membership(NodeContext node, Config config, Pipes pipes, Group group, MeterRegistry meters) {
        this.node = node;
        this.config = config;
        this.pipes = pipes;
        this.group = group;
        pipes.answer(keyService(), question -> {
            Unpacker in = new Unpacker(question);
            node.folder().changeKey(Path.of(in.text()), in.text(), KeyRing.Stage.valueOf(in.text()));
            return new byte[0];
        });
        enrolment = new Enrolment(group, pipes, config.peers(), this);
        gauge(meters, "leader", "1 on the leader", status -> status.role().equals("leader") ? 1 : 0);
        gauge(meters, "term", "The Raft term, which each election raises", Group.Status::term);
        gauge(meters, "members", "Voting members", status -> status.members().size());
        gauge(meters, "commit.index", "The last entry known to be committed", Group.Status::commitIndex);
        gauge(meters, "applied.index", "The last entry applied here", Group.Status::appliedIndex);
        gauge(meters, "snapshot.index", "The last entry in this node's snapshot", Group.Status::snapshotIndex);
        gauge(
                meters,
                "followers.absent",
                "On the leader, the followers that are out of touch",
                status -> group.followers().stream()
                        .filter(follower -> !group.inTouch(follower))
                        .count());
        gauge(
                meters,
                "followers.lag",
                "On the leader, the most entries that a follower is behind",
                status -> group.followers().stream()
                        .mapToLong(Group.Progress::behind)
                        .max()
                        .orElse(0));
        FunctionCounter.builder("oblivium.raft.log.bytes", group, each ->
                        (double) each.status().appliedBytes())
                .description("Bytes of entries applied here")
                .register(meters);
    }

    private void gauge(MeterRegistry meters, String name, String description, ToLongFunction<Group.Status> figure) {
        Gauge.builder("oblivium.raft." + name, () -> figure.applyAsLong(group.status()))
                .description(description)
                .register(meters);
    }

    Group group() {
        return group;
    }

    Pipes pipes() {
        return pipes;
    }

    boolean enrolled() {
        return enrolment.enrolled();
    }

    /** Returns the journal for the present term if this node leads, and otherwise null. */
    @Nullable
    Journal journal() {
        long term = group.leadingTerm();
        return term == Group.NOT_LEADING ? null : group.journal(term);
    }

    List<Peer> others() {
        return group.members().stream()
                .filter(member -> !member.id().equals(group.self().id()))
                .toList();
    }

    Map<String, String> status() {
        Group.Status status = group.status();
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("raft_role", status.role());
        fields.put("raft_node", group.self().id());
        fields.put("raft_leader", status.leader());
        fields.put("raft_term", Long.toString(status.term()));
        fields.put("raft_members", status.members().stream().map(Peer::id).collect(Collectors.joining(",")));
        fields.put("raft_commit_index", Long.toString(status.commitIndex()));
        return fields;
    }

    /**
     * Runs a sub-command of {@code OBLIVIUM CLUSTER}. A client may repeat it after a fail-over, so a change that has
     * already been made succeeds.
     */
    Reply administer(List<String> words, Consumer<String> transfer) {
        String action = words.get(0).toLowerCase(Locale.ROOT);
        if (action.equals("status") && words.size() == 1) {
            return describe();
        } else if (words.size() != 2 || !List.of("add", "remove", "transfer").contains(action)) {
            throw new Failure("use STATUS, ADD ID=HOST:PORT, REMOVE ID or TRANSFER ID");
        } else if (group.leadingTerm() == Group.NOT_LEADING) {
            throw new Failure("the group has no leader");
        } else if (config.shardRole() != null && !action.equals("transfer")) {
            throw new Failure("a shard's members are those of the topology file");
        }
        String subject = words.get(1);
        if (action.equals("add")) {
            group.add(Peer.parse("the node", subject));
        } else if (action.equals("remove")) {
            group.remove(subject);
        } else if (!subject.equals(group.self().id())) {
            if (successors().noneMatch(subject::equals)) {
                throw new Failure("node " + subject + " is not a member that is in touch with the leader");
            }
            transfer.accept(subject);
        }
        return Reply.OK;
    }

    private Reply describe() {
        Group.Status status = group.status();
        List<Group.Progress> followers = group.followers();
        return Reply.array(status.members().stream()
                .map(member -> {
                    Fields row = Reply.fields().put("node", member.id()).put("address", member.address());
                    Group.Progress progress = followers.stream()
                            .filter(each -> each.peer().equals(member))
                            .findFirst()
                            .orElse(null);
                    if (progress != null) {
                        row.put("role", group.inTouch(progress) ? "follower" : "absent")
                                .put("behind", progress.behind());
                    } else {
                        row.put(
                                "role",
                                member.id().equals(group.self().id())
                                        ? status.role()
                                        : member.id().equals(status.leader()) ? "leader" : "unknown");
                    }
                    return row.toMap();
                })
                .toList());
    }

    private Stream<String> successors() {
        return group.followers().stream()
                .filter(group::inTouch)
                .map(follower -> follower.peer().id());
    }

    void handOver(Consumer<String> transfer) {
        try {
            successors().findFirst().ifPresent(transfer);
        } catch (Failure failure) {
            LOG.warn("{}", failure.getMessage());
        }
    }

    void changeKeyElsewhere(Path file, String fingerprint, KeyRing.Stage stage) {
        byte[] question = new Packer()
                .text(file.toString())
                .text(fingerprint)
                .text(stage.name())
                .toBytes();
        try {
            others().forEach(member -> pipes.ask(member, keyService(), question).join());
        } catch (CompletionException e) {
            throw Failure.of("every member must take the new key", e);
        }
    }

    private String keyService() {
        return "keys/" + group.name();
    }

    @Override
    public boolean hasLoneJournal() {
        return node.folder().hasLoneJournal();
    }

    @Override
    public boolean storeIsUnused() {
        ShardRole role = config.shardRole();
        if (role != null && role.stash()) {
            // A stash shard has no store to look at. The ORAM shards refuse it later if they serve another state of it.
            return true;
        }
        Charter probe = Charter.first(config, node.folder().keys().newest());
        try (Generation generation = Generation.of(probe, config, node.folder())) {
            return !generation.isUsed();
        }
    }

    @Override
    public byte[] exportKeys() {
        return node.folder().keys().export(new SecureRandom());
    }

    @Override
    public void importKeys(byte[] exported) {
        node.folder().importKeys(exported);
    }

    @Override
    public void removed() {
        LOG.info("this node has been removed from the group, and stops");
        node.stopped().complete(true);
    }

    @Override
    public void failed(RuntimeException failure) {
        node.stopped().completeExceptionally(failure);
    }

    @Override
    public void close() {
        enrolment.close();
    }
}
