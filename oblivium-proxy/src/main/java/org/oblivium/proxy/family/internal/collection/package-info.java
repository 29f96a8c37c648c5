/** What the collection types share: the layout of members, ranges of ranks, scans, pops and set algebra. */
@NullMarked
package org.oblivium.proxy.family.internal.collection;

import org.jspecify.annotations.NullMarked;
