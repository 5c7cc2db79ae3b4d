//! Lists the variables of the retail game. ScummVM stops on a script that uses any other.

/// These are the 217 names that ScummVM 2.7 knows, in lower case.
const NAMES: &str = "\
    aatrusbook aatruspage acathbook acathpage acathstate adoit adomecombo agehn ainventory \
    all_book aova apower araw atemp atrap atrapbook auservolume azip bbacklock bbait bbigbridge \
    bbirds bblrarm bblrdoor bblrgrt bblrsw bblrvalve bblrwtr bbook bbrlever bcavedoor bcombo \
    bcpipegr bcratergg bdome bdrwr bfans bfmdoor bfrontlock bheat bidvlv blab blabbackdr blabbook \
    blabeye blabfrontdr blabpage blever bmagcar bpipdr bprs bstove btrap bvalve bvise bytram \
    bytramtime bytrap bytrapped currentcardid currentstackid doingsetupscreens domecheck elevbtn1 \
    elevbtn2 elevbtn3 gbook gcathstate gcathtime gcombo gdome gemagcar gimagecurr gimagemax \
    gimagerot glkbridge glkbtns glkelev glview glviewmpos glviewpos gnmagcar gnmagrot gpinpos \
    gpinsmpos gpinup grview grviewmpos grviewpos gscribe gscribetime gsubdr gsubelev gupmoov \
    gwhark gwharktime jbeetle jbeetlepool jbook jbridge1 jbridge2 jbridge3 jbridge4 jbridge5 jccb \
    jcombo jcrg jdome jdrain jgallows jgate jgirl jiconcorrectorder jiconorder jicons jladder \
    jleftpos jpeek jplaybeetle jprebel jprisondr jprisonsecdr jrbook jrightpos jschooldr \
    jsouthpathdr jsub jsubdir jsubhatch jsubsw jsunners jsunnertime jthronedr jtunneldr \
    jtunnellamps jvillagepeople jwarning jwharkpos jwharkram jwmagcar jwmouth jymagcar newpos \
    oambient obutton ocage odeskbook ogehnpage omusicplayer ostanddrawer ostove pbook pcage \
    pcathcheck pcathstate pcathtime pcombo pcorrectorder pdome pelevcombo playerhasbook pleftpos \
    prightpos ptemp pwharkpos returncardid returnstackid rivenambients rrebel rrebelview rrichard \
    rvillagetime stackvarsinitialized tbars tbeetle tblue tbook tbookvalve tcage tcombo \
    tcorrectorder tcovercombo tdl tdome tdomeelev tdomeelevbtn tgatebrhandle tgatebridge \
    tgatestate tgreen tgridoor tgrmdoor tgrodoor tguard themarble timagedoor tmagcar torange \
    transitionmode transitionsenabled tred tsecdoor tsubbridge ttelecover ttelehandle ttelepin \
    ttelescope ttelevalve ttemple ttempledoor ttunneldoor tviewer tviolet twabrvalve twaffle \
    tyellow waterenabled";

/// Returns whether the game has a variable of this name, in any letter case.
pub fn is_known(name: &[u8]) -> bool {
    NAMES.split(' ').any(|known| known.as_bytes().eq_ignore_ascii_case(name))
}
