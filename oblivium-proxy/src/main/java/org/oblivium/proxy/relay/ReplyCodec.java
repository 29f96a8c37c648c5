package org.oblivium.proxy.relay;

import org.oblivium.io.Packer;
import org.oblivium.io.Unpacker;
import org.oblivium.proxy.command.Reply;

/** Replies as bytes, with nothing lost for either protocol. Receipts store them: add kinds, and never renumber. */
final class ReplyCodec {
    private ReplyCodec() {}

    static void write(Packer out, Reply reply) {
        if (reply instanceof Reply.Bulk bulk) {
            out.number(1).bytes(bulk.bytes());
        } else if (reply instanceof Reply.Status status) {
            out.number(2).text(status.text());
        } else if (reply instanceof Reply.Int number) {
            out.number(3).number(number.value());
        } else if (reply instanceof Reply.Null nothing) {
            out.number(4).flag(nothing.ofArray());
        } else if (reply instanceof Reply.Aggregate aggregate) {
            out.number(5).constant(aggregate.shape()).list(aggregate.items(), ReplyCodec::write);
        } else if (reply instanceof Reply.Failed error) {
            out.number(6).text(error.text());
        } else if (reply instanceof Reply.Verbatim verbatim) {
            out.number(7).text(verbatim.format()).text(verbatim.text());
        } else if (reply instanceof Reply.Decimal decimal) {
            out.number(8).number(Double.doubleToRawLongBits(decimal.value())).text(decimal.text());
        } else if (reply instanceof Reply.Bool bool) {
            out.number(9).flag(bool.value());
        } else {
            out.number(10).text(((Reply.BigNumber) reply).digits());
        }
    }

    static Reply read(Unpacker in) {
        int kind = in.integer();
        return switch (kind) {
            case 1 -> new Reply.Bulk(in.bytes());
            case 2 -> new Reply.Status(in.text());
            case 3 -> new Reply.Int(in.number());
            case 4 -> new Reply.Null(in.flag());
            case 5 -> new Reply.Aggregate(in.constant(Reply.Shape.values()), in.list(ReplyCodec::read));
            case 6 -> new Reply.Failed(in.text());
            case 7 -> new Reply.Verbatim(in.text(), in.text());
            case 8 -> new Reply.Decimal(Double.longBitsToDouble(in.number()), in.text());
            case 9 -> new Reply.Bool(in.flag());
            case 10 -> new Reply.BigNumber(in.text());
            default -> throw new IllegalArgumentException("unknown reply " + kind);
        };
    }
}
