package org.oblivium.proxy.relay;

import java.util.Arrays;
import java.util.List;
import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.oblivium.proxy.relay.Message.Answer;
import org.oblivium.proxy.relay.Message.Attach;
import org.oblivium.proxy.relay.Message.Attached;
import org.oblivium.proxy.relay.Message.Close;
import org.oblivium.proxy.relay.Message.Detach;
import org.oblivium.proxy.relay.Message.End;
import org.oblivium.proxy.relay.Message.Gone;
import org.oblivium.proxy.relay.Message.Health;
import org.oblivium.proxy.relay.Message.Hello;
import org.oblivium.proxy.relay.Message.LeaderTerm;
import org.oblivium.proxy.relay.Message.Open;
import org.oblivium.proxy.relay.Message.Phase;
import org.oblivium.proxy.relay.Message.Push;
import org.oblivium.proxy.relay.Message.Request;
import org.oblivium.proxy.relay.Message.RereadUsers;
import org.oblivium.proxy.relay.Message.Resumed;
import org.oblivium.proxy.relay.Message.SaveUsers;
import org.oblivium.proxy.relay.Message.Settled;
import org.oblivium.proxy.relay.Message.Share;
import org.oblivium.proxy.relay.Message.Stop;
import org.oblivium.proxy.relay.Message.UsersDiffer;

/** Messages as bytes: a number for the kind, and then the fields in order. Add kinds, and never renumber. */
final class MessageCodec {
    /** The first word of a {@link Share} that stands for a {@link Hello}. No command has this name. */
    private static final byte[] HELLO = {};

    private MessageCodec() {}

    static void write(Packer out, Message message) {
        if (message instanceof Request request) {
            out.number(1)
                    .number(request.session())
                    .number(request.sequence())
                    .number(request.settled())
                    .number(request.firstAttachment())
                    .number(request.ageMillis())
                    .list(Arrays.asList(request.words()), Packer::bytes)
                    .text(request.refusal());
        } else if (message instanceof Answer answer) {
            out.number(2)
                    .number(answer.session())
                    .number(answer.sequence())
                    .constant(answer.phase())
                    .bytes(answer.standing())
                    .number(answer.protocol());
            ReplyCodec.write(out, answer.reply());
        } else if (message instanceof Push push) {
            ReplyCodec.write(out.number(3).number(push.session()).number(push.protocol()), push.reply());
        } else if (message instanceof Settled settled) {
            out.number(4).number(settled.session()).number(settled.sequence());
        } else if (message instanceof Open open) {
            out.number(5)
                    .number(open.session())
                    .text(open.remoteAddress())
                    .text(open.localAddress())
                    .bytes(open.standing());
        } else if (message instanceof End end) {
            out.number(6).number(end.session());
        } else if (message instanceof Gone gone) {
            out.number(7).number(gone.session());
        } else if (message instanceof Close close) {
            out.number(8).number(close.session()).flag(close.atOnce());
        } else if (message instanceof LeaderTerm leaderTerm) {
            out.number(9).number(leaderTerm.number()).text(leaderTerm.problem());
        } else if (message instanceof Attach attach) {
            Origin origin = attach.origin();
            out.number(10)
                    .number(attach.leaderTerm())
                    .number(attach.attachment())
                    .number(origin.incarnation())
                    .text(origin.node())
                    .text(origin.role())
                    .number(origin.port())
                    .number(origin.pid());
        } else if (message instanceof Attached attached) {
            out.number(11).number(attached.attachment()).bytes(attached.storeDescription());
        } else if (message instanceof Share share) {
            out.number(12).list(Arrays.asList(share.words()), Packer::bytes);
        } else if (message instanceof Hello hello) {
            UserReport users = hello.users();
            out.number(12).list(users == null ? List.of(HELLO) : List.of(HELLO, users.encode()), Packer::bytes);
        } else if (message instanceof Health health) {
            out.number(16).text(health.outage());
        } else if (message instanceof SaveUsers save) {
            out.number(17).number(save.number()).text(save.text());
        } else if (message instanceof RereadUsers) {
            out.number(18);
        } else if (message instanceof UsersDiffer differ) {
            out.number(19).list(differ.names(), Packer::text);
        } else {
            out.number(message instanceof Resumed ? 13 : message instanceof Detach ? 14 : 15);
        }
    }

    static Message read(Unpacker in) {
        int kind = in.integer();
        return switch (kind) {
            case 1 ->
                new Request(in.number(), in.number(), in.number(), in.number(), in.number(), words(in), in.text());
            case 2 ->
                new Answer(
                        in.number(),
                        in.number(),
                        in.constant(Phase.values()),
                        in.bytes(),
                        in.integer(),
                        ReplyCodec.read(in));
            case 3 -> new Push(in.number(), in.integer(), ReplyCodec.read(in));
            case 4 -> new Settled(in.number(), in.number());
            case 5 -> new Open(in.number(), in.text(), in.text(), in.bytes());
            case 6 -> new End(in.number());
            case 7 -> new Gone(in.number());
            case 8 -> new Close(in.number(), in.flag());
            case 9 -> new LeaderTerm(in.number(), in.text());
            case 10 ->
                new Attach(
                        in.number(),
                        in.number(),
                        new Origin(in.number(), in.text(), in.text(), in.integer(), in.number()));
            case 11 -> new Attached(in.number(), in.bytes());
            case 12 -> shareOrHello(words(in));
            case 13 -> new Resumed();
            case 14 -> new Detach();
            case 15 -> new Stop();
            case 16 -> new Health(in.text());
            case 17 -> new SaveUsers(in.number(), in.text());
            case 18 -> new RereadUsers();
            case 19 -> new UsersDiffer(in.list(Unpacker::text));
            default -> throw new IllegalArgumentException("unknown message " + kind);
        };
    }

    private static Message shareOrHello(byte[][] words) {
        return Arrays.equals(words[0], HELLO)
                ? new Hello(words.length > 1 ? UserReport.decode(words[1]) : null)
                : new Share(words);
    }

    private static byte[][] words(Unpacker in) {
        return in.list(Unpacker::bytes).toArray(byte[][]::new);
    }
}
