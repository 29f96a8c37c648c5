/** What the commands of several data types share: storing a result, expiry times and checked sums. */
@NullMarked
package org.oblivium.proxy.family.internal.common;

import org.jspecify.annotations.NullMarked;
