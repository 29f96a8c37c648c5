/** Turns a few facts about an application into a scheme, its settings and what they will cost. */
@NullMarked
package org.oblivium.proxy.advise;

import org.jspecify.annotations.NullMarked;
