//! The daemon's start and end.

use plkb_tests::Rig;

#[test]
fn a_fact_outlives_its_daemon() {
    let rig = Rig::started();
    rig.grpc().assert("colour(sky, blue)");
    rig.restart();
    assert_eq!(rig.grpc().rows("colour(Thing, Colour)"), ["sky blue"]);
}
